#include "service/write/announce.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "store/log/tick.h"

static step_fn write_journal, log_change, wait_for_log_to_spread;
static step_fn *const steps[] = {
    write_journal,
    log_change, /* these two, only if Redis has failed */
    wait_for_log_to_spread,
    NULL,
};

struct operation {
    struct steps steps;
    struct service *service;
    int64_t user;
    struct reader_change change;
    struct error redis_failure;
    struct lio_timer wait;
    done_fn *done;
    void *context;
};

static done_fn end;

void announce_change(struct service *service, int64_t user, struct reader_change change,
                     done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->user = user;
    op->change = change;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void write_journal(void *context)
{
    struct operation *op = context;
    steps_tolerate(&op->steps, &op->redis_failure);
    timelines_journal(op->service->timelines, op->user, op->change, AWAIT(&op->steps));
}

static void log_change(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    if (op->redis_failure.status != STATUS_OK)
        tick_log_pending(store, store_node_of_user(store, op->user), AWAIT(&op->steps));
    else
        steps_finish(&op->steps);
}

static void wait_for_log_to_spread(void *context)
{
    struct operation *op = context;
    lio_timer_start(op->service->loop, &op->wait, VIEW_SPREADS_MS, steps_wake,
                    steps_wait(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}
