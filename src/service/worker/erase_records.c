/*
 * Posts are deleted and relations ended as ordinary writes, so counts, caches and streams follow by
 * themselves. Outbox rows may hold names and text, so the task is finished only once every row that
 * is older than an empty listing has been completed.
 */
#include "service/worker/erase_records.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "service/context/catch_up.h"
#include "service/worker/erase_references.h"
#include "service/write/change_post.h"
#include "service/write/change_relation.h"
#include "store/data/erasure.h"

enum {
    BATCH_SIZE = 128
};

static step_fn list_remains, remove_remains, wait_for_outbox;
static step_fn *const steps[] = {list_remains, remove_remains, wait_for_outbox, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    int64_t user;
    struct remains remains;
    struct catch_up wait;
    bool *unfinished;
    done_fn *done;
    void *context;
};

static done_fn end;

static void run(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.service = service, .user = user, .done = done, .context = context};
    op->unfinished = unfinished;
    steps_run(&op->steps, steps, end, op);
}

const struct erasure_task core_erasures[] = {
    {"posts and relations", run},
    {"references", erase_references},
    {0},
};

static void list_remains(void *context)
{
    struct operation *op = context;
    erasure_list_remains(op->service->store, op->user, BATCH_SIZE, &op->remains, AWAIT(&op->steps));
}

static void remove_remains(void *context)
{
    struct operation *op = context;
    const struct remains *remains = &op->remains;
    for (size_t i = 0; i < remains->posts.count; i++)
        delete_stored_post(op->service, op->user, remains->posts.items[i], AWAIT(&op->steps));
    for (size_t i = 0; i < remains->related_users.count; i++)
        end_all_relations(op->service, op->user, remains->related_users.items[i],
                          AWAIT(&op->steps));
    if (remains->posts.count + remains->related_users.count > 0)
        steps_finish(&op->steps);
}

static void wait_for_outbox(void *context)
{
    struct operation *op = context;
    op->wait = (struct catch_up){.settled = op->remains.clock, .pause_ms = 50, .most_ms = 1000};
    catch_up(op->service, &op->wait, steps_wake, steps_wait(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    *op->unfinished = !op->wait.reached;
    op->done(op->context, error);
    numbers_fini(&op->remains.posts);
    numbers_fini(&op->remains.related_users);
    free(op);
}
