/* Each ends as an ordinary write does, and only if it is still due, so any number of workers can
 * try. */
#include "service/worker/lapses.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "service/write/change_entry.h"
#include "service/write/change_post.h"
#include "service/write/change_relation.h"
#include "store/data/lapses.h"
#include "store/data/users.h"

enum {
    BATCH_SIZE = 128
};

static step_fn list_due, end_due;
static step_fn *const steps[] = {list_due, end_due, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct chore *chore;
    struct numbers due;
    done_fn *done;
    void *context;
};

static void list_due(void *context)
{
    struct operation *op = context;
    lapses_list(op->service->store, op->chore->node, BATCH_SIZE, &op->due, AWAIT(&op->steps));
}

static void end_due(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->due.count; i += 3) {
        const int64_t *due = &op->due.items[i];
        struct entry_change words = {.owner.number = due[1],
                                     .entry = {COLLECTION_MUTED_WORDS, .target = due[2]},
                                     .action = ACTION_LAPSE};
        if (due[0] == LAPSE_POST)
            delete_stored_post(op->service, due[1], due[2], AWAIT(&op->steps));
        else if (due[0] == LAPSE_MUTE)
            end_mute_if_due(op->service, due[1], due[2], AWAIT(&op->steps));
        else if (due[0] == LAPSE_SUSPENSION)
            users_lift_suspension(op->service->store, due[1], AWAIT(&op->steps));
        else
            change_entry(op->service, &words, AWAIT(&op->steps));
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->chore->more = op->due.count / 3 >= BATCH_SIZE;
    op->done(op->context, error);
    numbers_fini(&op->due);
    free(op);
}

void end_lapsed(struct chore *chore, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .service = chore->service, .chore = chore, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}
