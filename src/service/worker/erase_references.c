#include "service/worker/erase_references.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "service/write/change_entry.h"
#include "service/write/change_post.h"
#include "store/data/bodies.h"
#include "store/data/feed_index.h"

enum {
    BATCH_SIZE = 128
};

static step_fn list_references, remove_references;
static step_fn *const steps[] = {list_references, remove_references, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    int64_t account;
    struct numbers entries;
    struct numbers posts;
    bool had_mentions;
    bool *unfinished;
    done_fn *done;
    void *context;
};

/* The account's own entries go as plain rows, so the follow set that has them is ended here. */
static void list_references(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    entries_list_on(store, op->account, BATCH_SIZE, &op->entries, AWAIT(&op->steps));
    feed_index_list_group(store, op->account, BATCH_SIZE, &op->posts, AWAIT(&op->steps));
    bodies_forget_mentions(store, op->account, &op->had_mentions, AWAIT(&op->steps));
    timelines_drop(op->service->timelines, op->account, AWAIT(&op->steps));
}

static void remove_references(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->entries.count; i += 3) {
        const int64_t *found = &op->entries.items[i];
        struct entry_change change = {
            .owner.number = found[0],
            .entry = {(enum collection)found[1], found[2], .target = op->account},
            .action = ACTION_END};
        change_entry(op->service, &change, AWAIT(&op->steps));
    }
    for (size_t i = 0; i < op->posts.count; i += 2)
        delete_stored_post(op->service, op->posts.items[i], op->posts.items[i + 1],
                           AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    *op->unfinished = op->entries.count + op->posts.count > 0 || op->had_mentions;
    op->done(op->context, error);
    numbers_fini(&op->entries);
    numbers_fini(&op->posts);
    free(op);
}

void erase_references(struct service *service, int64_t account, bool *unfinished, done_fn *done,
                      void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .service = service, .account = account, .done = done, .context = context};
    op->unfinished = unfinished;
    steps_run(&op->steps, steps, end, op);
}
