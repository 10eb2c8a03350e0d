/*
 * A round takes the queues of all servers together, so that what happened to a user on several
 * comes in its order. Rows are removed only once all their causes are delivered. While a server is
 * down, each row is tried once, which serves the users of the others, and then waits for it.
 */
#include "notifications/delivery_chores.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/steps.h"
#include "notifications/deliver.h"
#include "notifications/store_queue.h"

enum {
    ROUND_GAP_MS = 250, /* a busy group gets one write in this time */
    ROWS_IN_A_CLAIM = 1024,
};

static step_fn claim, deliver, complete;
static step_fn *const steps[] = {claim, deliver, complete, NULL};

struct round {
    struct steps steps;
    struct chore *chore;
    int node_count;
    struct claim *claims; /* by node */
    struct buf causes;
    struct error failure;
    done_fn *done;
    void *context;
};

/* Whether some server did not answer the last claim. */
static bool *lacks_server(struct chore *chore)
{
    if (chore->state == NULL)
        chore->state = mem_new(sizeof(bool));
    return chore->state;
}

static void claim(void *context)
{
    struct round *op = context;
    struct store *store = op->chore->service->store;
    op->node_count = store_cluster(store)->node_count;
    op->claims = mem_new_array((size_t)op->node_count, sizeof *op->claims);
    steps_tolerate(&op->steps, &op->failure);
    STORE_FOREACH_NODE (node, store)
        causes_claim(store, node, ROWS_IN_A_CLAIM, !*lacks_server(op->chore), &op->claims[node],
                     AWAIT(&op->steps));
}

static void deliver(void *context)
{
    struct round *op = context;
    *lacks_server(op->chore) = op->failure.status != STATUS_OK;
    for (const struct claim *each = op->claims; each < op->claims + op->node_count; each++) {
        op->chore->more |= each->rows.count >= 3 * (size_t)ROWS_IN_A_CLAIM;
        if (each->causes.size > 0)
            buf_add(&op->causes, each->causes.data, each->causes.size);
    }
    if (op->causes.size > 0)
        deliver_causes(op->chore->service, (void *)op->causes.data,
                       op->causes.size / sizeof(struct cause), AWAIT(&op->steps));
}

static void complete(void *context)
{
    struct round *op = context;
    for (int node = 0; node < op->node_count; node++) {
        if (op->claims[node].rows.count == 0)
            continue;
        crash_point("notifications.delivered");
        causes_complete(op->chore->service->store, node, &op->claims[node], AWAIT(&op->steps));
    }
}

static void end(void *context, const struct error *error)
{
    struct round *op = context;
    error_keep_first(&op->failure, error);
    op->done(op->context, error_if_any(&op->failure));
    for (int node = 0; node < op->node_count; node++) {
        buf_fini(&op->claims[node].causes);
        numbers_fini(&op->claims[node].rows);
    }
    free(op->claims);
    buf_fini(&op->causes);
    free(op);
}

static void empty_queues(struct chore *chore, done_fn *done, void *context)
{
    struct round *op = mem_new(sizeof *op);
    *op = (struct round){.chore = chore, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

static int64_t between_rounds(const struct settings *settings)
{
    return settings->notifications.enabled ? ROUND_GAP_MS : CHORE_RARELY_MS;
}

static void sweep(struct chore *chore, done_fn *done, void *context)
{
    struct service *service = chore->service;
    notifications_sweep(service->store, chore->node,
                        service->process->settings->notifications.keep_ms, &chore->more, done,
                        context);
}

static int64_t between_sweeps(const struct settings *settings)
{
    return MIN(settings->notifications.keep_ms, CHORE_RARELY_MS);
}

const struct chore_kind notification_chores[] = {
    {"notifications", empty_queues, .is_for_home = true, .pause_ms = between_rounds,
     .free_state = free},
    {"old notifications", sweep, .pause_ms = between_sweeps},
    {0},
};
