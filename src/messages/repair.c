#include "messages/repair.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "messages/deliver.h"
#include "messages/store_upkeep.h"

static step_fn touch, deliver;
static step_fn *const steps[] = {touch, deliver, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    int node;
    struct numbers batch;
    done_fn *done;
    void *context;
};

static void touch(void *context)
{
    struct operation *op = context;
    int64_t after = op->batch.count > 0 ? op->batch.items[op->batch.count - 1] : 0;
    op->batch.count = 0;
    conversations_touch(op->store, op->node, after, &op->batch, AWAIT(&op->steps));
}

static void deliver(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->batch.count; i++)
        deliver_to_all(op->store, op->batch.items[i], 1, AWAIT(&op->steps));
    if (op->batch.count > 0)
        steps_jump(&op->steps, touch);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    numbers_fini(&op->batch);
    free(op);
}

void repair_inboxes(struct store *store, int node, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store, .node = node, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}
