/*
 * The request runs its outbox job, and then hands the row on: to a worker if followers are still to
 * get a post, or else to be completed.
 *
 * A write to Redis is never skipped. If one fails, the row stays for the relay, and is marked so
 * that its users are read from PostgreSQL meanwhile. The answer then waits until every process has
 * either seen the mark or is calling its pages partial.
 */
#include "service/write/finish_write.h"

#include "base/crash_point.h"

enum {
    SMALL_FAN_OUT_MAX = 256,
};

static step_fn run_job, hand_on, mark_row, wait_for_mark_to_spread;
static step_fn *const steps[] = {
    run_job,  hand_on, /* the last, unless Redis has failed */
    mark_row, wait_for_mark_to_spread,
    NULL,
};

static done_fn end;

void finish_write(struct service *service, struct write_finish *finish, done_fn *done,
                  void *context)
{
    finish->service = service;
    finish->done = done;
    finish->context = context;
    steps_run(&finish->steps, steps, end, finish);
}

static void run_job(void *context)
{
    struct write_finish *op = context;
    steps_tolerate(&op->steps, &op->job_failure);
    outbox_job_run(op->service, &op->work, AWAIT(&op->steps));
}

static void hand_on(void *context)
{
    struct write_finish *op = context;
    const struct outbox_entry *entry = &op->work.entry;
    if (op->job_failure.status != STATUS_OK) {
        if (!op->work.only_redis_left)
            steps_fail(&op->steps, &op->job_failure);
        return;
    }
    crash_point("write.steps_done");
    if (!entry->push)
        outbox_complete(op->service->store, entry->id, service_ignore, NULL);
    else if (op->followers > SMALL_FAN_OUT_MAX)
        bus_send_job(op->service->sender, JOBS_LARGE, &(struct job){.post = entry->id});
    else
        bus_send_job(op->service->sender, JOBS_SMALL,
                     &(struct job){entry->id, .author = entry->actor.number,
                                   .request = entry->claim.request});
    steps_finish(&op->steps);
}

static void mark_row(void *context)
{
    struct write_finish *op = context;
    outbox_mark(op->service->store, op->work.entry.id, AWAIT(&op->steps));
}

static void wait_for_mark_to_spread(void *context)
{
    struct write_finish *op = context;
    crash_point("write.marked");
    lio_timer_start(op->service->loop, &op->wait, VIEW_SPREADS_MS, steps_wake,
                    steps_wait(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct write_finish *op = context;
    op->done(op->context, error);
}
