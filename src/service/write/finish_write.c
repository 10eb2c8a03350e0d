/*
 * A Redis step is never skipped. If one fails, the outbox row stays for the relay, and is marked so
 * that its users are read from PostgreSQL meanwhile. The answer then waits until every process has
 * either seen the mark or is calling its pages partial.
 */
#include "service/write/finish_write.h"

#include "base/crash_point.h"

enum {
    SMALL_FAN_OUT_MAX = 256,
    MARK_SPREADS_MS = VIEW_STALE_US / 1000 + 50,
};

static void hand_on(const struct write_finish *finish)
{
    const struct outbox_entry *entry = &finish->steps.entry;
    struct service *service = finish->steps.service;
    crash_point("write.steps_done");
    if (entry->push)
        bus_send_job(service->sender,
                     finish->followers <= SMALL_FAN_OUT_MAX ? JOBS_SMALL : JOBS_LARGE,
                     (struct job){.post = entry->id});
    else
        outbox_complete(service->store, entry->id, service_ignore, NULL);
}

static void on_mark_spread(void *context)
{
    struct write_finish *finish = context;
    finish->done(finish->context, NULL);
}

static void on_marked(void *context, const struct error *error)
{
    struct write_finish *finish = context;
    crash_point("write.marked");
    if (error != NULL)
        finish->done(finish->context, error);
    else
        lio_timer_start(finish->steps.service->loop, &finish->wait, MARK_SPREADS_MS, on_mark_spread,
                        finish);
}

static void on_steps_done(void *context, const struct error *error)
{
    struct write_finish *finish = context;
    if (error != NULL && finish->steps.only_redis_left) {
        outbox_mark(finish->steps.service->store, finish->steps.entry.id, on_marked, finish);
        return;
    }
    if (error == NULL)
        hand_on(finish);
    finish->done(finish->context, error);
}

void finish_write(struct service *service, struct write_finish *finish, done_fn *done,
                  void *context)
{
    finish->done = done;
    finish->context = context;
    later_steps_run(service, &finish->steps, on_steps_done, finish);
}
