/*
 * The cursor passes an event only once it and all before it have been taken, so a crash can repeat
 * events but not lose one. The lease only keeps workers from sending the same ones.
 */
#include "events/webhook.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/crash_point.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/steps.h"
#include "events/read_events.h"
#include "events/sender.h"
#include "events/webhook_store.h"
#include "feed/id.h"

enum {
    RENEWAL_MS = 1000,
    LEASE_MS = 5000,
    PAGE_LIFE_US = 1000 * 1000, /* so that nothing is sent long after it was deleted */
    FIRST_PAUSE_MS = 500,       /* after a failure; it doubles with each further one */
    PAUSE_MAX_MS = 60 * 1000,
};

/* As in struct webhook_status, for /metrics. */
static _Atomic int64_t oldest_ms;

static step_fn read_status, read_page, claim, send_page, record;
static step_fn *const steps[] = {read_status, read_page, claim, send_page, record, NULL};

struct attempt {
    struct operation *op;
    bool is_taken;
};

struct operation {
    struct steps steps;
    struct chore *chore;
    struct service *service;
    struct webhook_status status;
    struct event_page page;
    int64_t read_us;
    struct webhook_progress progress;
    bool holds_lease;
    bool renewed;
    struct lio_timer renewal;
    struct attempt attempts[PAGE_LIMIT_MAX];
    size_t started;
    size_t under_way;
    size_t taken; /* from the first on */
    struct error failure;
    done_fn *done;
    void *context;
};

static void read_status(void *context)
{
    struct operation *op = context;
    webhook_read_status(op->service->store, &op->status, AWAIT(&op->steps));
}

static void read_page(void *context)
{
    struct operation *op = context;
    oldest_ms = op->status.oldest_ms;
    op->page = (struct event_page){op->status.delivered, .limit = PAGE_LIMIT_MAX};
    if (op->status.oldest_ms == 0 || !op->status.is_due) {
        steps_finish(&op->steps);
        return;
    }
    op->service->process->ask_for_tick(op->service->process->ticker); /* a worker's are rare */
    read_events(op->service, &op->page, AWAIT(&op->steps));
}

static void claim(void *context)
{
    struct operation *op = context;
    op->read_us = clock_steady_us();
    op->progress = (struct webhook_progress){
        .delivered = op->status.delivered, .due_in_ms = LEASE_MS, .failures = op->status.failures};
    if (op->page.position > op->status.delivered)
        webhook_claim(op->service->store, op->status.delivered, &op->progress.lease,
                      AWAIT(&op->steps));
}

/* Sending. ------------------------------------------------------------------------------------- */

static const char *id_at_index(const struct operation *op, size_t index)
{
    return json_string_value(json_object_get(json_array_get(op->page.events, index), "id"));
}

static void renew(void *context);

static void on_renewed(void *context, const struct error *error)
{
    struct operation *op = context;
    op->holds_lease = op->renewed;
    if (op->under_way > 0 && op->holds_lease)
        lio_timer_start(op->service->loop, &op->renewal, RENEWAL_MS, renew, op);
    steps_resume(&op->steps, error);
}

static void renew(void *context)
{
    struct operation *op = context;
    op->renewed = false;
    steps_wait(&op->steps);
    webhook_advance(op->service->store, &op->progress, &op->renewed, on_renewed, op);
}

static void send_more(struct operation *op);

static void on_answered(void *context, const struct error *error)
{
    struct attempt *attempt = context;
    struct operation *op = attempt->op;
    metrics_add(error == NULL ? METRIC_WEBHOOKS : METRIC_FAILED_WEBHOOKS, 1);
    error_keep_first(&op->failure, error);
    attempt->is_taken = error == NULL;
    for (; op->taken < op->started && op->attempts[op->taken].is_taken; op->taken++) {
        const char *id = id_at_index(op, op->taken);
        id_parse(id, strlen(id), &op->progress.delivered);
        op->progress.failures = 0;
    }
    op->under_way--;
    send_more(op);
    steps_resume(&op->steps, NULL);
}

static void send_more(struct operation *op)
{
    const struct process *process = op->service->process;
    while (op->holds_lease && op->failure.status == STATUS_OK && !process->stopping &&
           (op->started == 0 || clock_steady_us() - op->read_us < PAGE_LIFE_US) &&
           op->started < json_array_size(op->page.events) &&
           op->under_way < (size_t)process->settings->webhook.concurrency) {
        size_t index = op->started++;
        char *body = mem_check(json_dumps(json_array_get(op->page.events, index), JSON_COMPACT));
        op->attempts[index].op = op;
        op->under_way++;
        steps_wait(&op->steps);
        sender_post(op->chore->state, id_at_index(op, index), body, on_answered,
                    &op->attempts[index]);
        free(body);
    }
}

static void send_page(void *context)
{
    struct operation *op = context;
    if (op->progress.lease == 0) {
        steps_finish(&op->steps);
        return;
    }
    if (op->chore->state == NULL)
        op->chore->state = sender_new(op->service);
    op->holds_lease = true;
    lio_timer_start(op->service->loop, &op->renewal, RENEWAL_MS, renew, op);
    send_more(op);
}

static void record(void *context)
{
    struct operation *op = context;
    struct webhook_progress *progress = &op->progress;
    lio_timer_stop(op->service->loop, &op->renewal);
    crash_point("webhook.sent");
    progress->due_in_ms = 0;
    op->chore->more = op->failure.status == STATUS_OK;
    if (op->taken == json_array_size(op->page.events)) {
        progress->delivered = op->page.position;
        progress->failures = 0;
    } else if (op->failure.status != STATUS_OK && !op->service->process->stopping) {
        if (op->status.failures == 0)
            log_warn("the webhook fails, and will be tried again", "cause", op->failure.detail);
        progress->due_in_ms = MIN(FIRST_PAUSE_MS << MIN(progress->failures, 16), PAUSE_MAX_MS);
        progress->failures++;
        progress->error = op->failure.detail;
    }
    webhook_advance(op->service->store, progress, &op->renewed, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    if (error != NULL && oldest_ms == 0)
        oldest_ms = clock_wall_ms(); /* what cannot be read is not delivered either */
    lio_timer_stop(op->service->loop, &op->renewal);
    op->done(op->context, error);
    json_decref(op->page.events);
    free(op);
}

void send_webhooks(struct chore *chore, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->chore = chore;
    op->service = chore->service;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

void webhook_write_metrics(struct buf *out)
{
    struct webhook_status status = {.oldest_ms = oldest_ms, .now_ms = clock_wall_ms()};
    metrics_write_gauge(out, "webhook_lag_seconds",
                        "In a worker, the age of the oldest event that the webhook has not taken.",
                        (double)webhook_lag_ms(&status) / 1000);
}
