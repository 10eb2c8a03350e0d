/*
 * A pass claims overdue rows, runs the job of each, and gives the posts among them a round
 * of fan-out. It needs no NATS, so posts are delivered while that is down. A row that fails stays
 * claimed for five seconds and is then overdue again.
 */
#include "service/worker/relay.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "service/worker/fan_out.h"
#include "service/write/outbox_jobs.h"
#include "store/log/tick.h"

enum {
    PASS_INTERVAL_MS = 250,
    SWEEP_INTERVAL_MS = 10000,
    ATTEMPTS_MAX = 5, /* without progress; then a post is pulled instead */
    REFUSALS_MAX = 3,
};

struct relay {
    struct service *service;
    int node;
    struct lio_timer pass_timer;
    struct lio_timer sweep_timer;
    bool busy;
    bool stopping;
    bool failing;

    struct numbers overdue;
    struct join rows;
    struct fan_out_claim claims[FAN_OUT_CLAIMS_MAX];
    size_t claim_count;
    struct error failure; /* the first among the rows */
};

struct row {
    struct relay *relay;
    struct outbox_work work;
};

static void begin_pass(void *context);

static void end_pass(void *context, const struct error *error)
{
    struct relay *relay = context;
    error_keep_first(&relay->failure, error);
    error = error_if_any(&relay->failure);
    if (error != NULL && error->status != STATUS_MOVED && !relay->failing)
        log_warn("the relay failed, and will try again", "cause", error->detail);
    relay->failing = error != NULL;
    relay->busy = false;
    bool more_likely = relay->overdue.count > 0 && (error == NULL || relay->claim_count > 0);
    lio_timer_start(relay->service->loop, &relay->pass_timer, more_likely ? 0 : PASS_INTERVAL_MS,
                    begin_pass, relay);
}

static void on_rows_done(void *context, const struct error *error)
{
    struct relay *relay = context;
    error_keep_first(&relay->failure, error);
    if (relay->claim_count > 0)
        fan_out(relay->service, relay->claims, relay->claim_count, end_pass, relay);
    else
        end_pass(relay, NULL);
}

/* An outage ends by itself. A row that a working server keeps refusing needs an operator. */
static void set_aside_if_stuck(const struct row *row, const struct error *error)
{
    const struct outbox_entry *entry = &row->work.entry;
    bool is_refused = error->status == STATUS_REFUSED || error->status == STATUS_INTERNAL;
    if (!is_refused || row->work.only_redis_left || entry->attempts < REFUSALS_MAX ||
        entry->is_set_aside)
        return;
    log_error("a write cannot be finished, and is set aside", "request", entry->claim.request.text,
              "write", LOG_NUMBER(entry->id), "cause", error->detail);
    metrics_add(METRIC_SET_ASIDE, 1);
    outbox_set_aside(row->relay->service->store, entry->id, service_ignore, NULL);
}

static void end_row(void *context, const struct error *error)
{
    struct row *row = context;
    struct relay *relay = row->relay;
    if (error != NULL)
        set_aside_if_stuck(row, error);
    content_fini(&row->work.entry.content);
    free(row);
    join_done(&relay->rows, error);
}

/* Readers, its author too, can pull a post. That needs no Redis. */
static bool can_give_up_on_redis(const struct outbox_work *work)
{
    return work->entry.kind == OUTBOX_POST && work->only_redis_left &&
           work->entry.attempts > ATTEMPTS_MAX;
}

static void on_demoted(void *context, const struct error *error)
{
    struct row *row = context;
    if (error != NULL)
        end_row(row, error);
    else
        outbox_complete_as_pulled(row->relay->service->store, row->work.entry.id, end_row, row);
}

static void on_job_done(void *context, const struct error *error)
{
    struct row *row = context;
    struct relay *relay = row->relay;
    const struct outbox_entry *entry = &row->work.entry;
    crash_point("relay.steps_done");
    log_debug("the relay has taken over a write", "request", entry->claim.request.text, "write",
              LOG_NUMBER(entry->id), "cause", error != NULL ? error->detail : NULL);
    if (can_give_up_on_redis(&row->work) && (error != NULL || entry->push)) {
        log_warn("a delivery keeps failing, so readers will pull the post", "request",
                 entry->claim.request.text, "post", LOG_NUMBER(entry->id));
        metrics_add(METRIC_POSTS_DEMOTED, entry->push);
        outbox_demote(relay->service->store, entry->actor.number, entry->id, on_demoted, row);
    } else if (error != NULL) {
        end_row(row, error);
    } else if (!entry->push) {
        row->work.only_redis_left = false;
        outbox_complete(relay->service->store, entry->id, end_row, row);
    } else {
        relay->claims[relay->claim_count++] = entry->claim;
        end_row(row, NULL);
    }
}

static void on_row_loaded(void *context, const struct error *error)
{
    struct row *row = context;
    if (row->work.entry.kind == OUTBOX_NONE)
        end_row(row, error);
    else
        outbox_job_run(row->relay->service, &row->work, on_job_done, row);
}

static void on_claimed(void *context, const struct error *error)
{
    struct relay *relay = context;
    if (relay->overdue.count == 0) {
        end_pass(relay, error);
        return;
    }
    crash_point("relay.claimed");
    metrics_add(METRIC_RELAYED, relay->overdue.count);
    join_init(&relay->rows, on_rows_done, relay);
    for (size_t i = 0; i < relay->overdue.count; i++) {
        struct row *row = mem_new(sizeof *row);
        row->relay = relay;
        join_add(&relay->rows);
        outbox_load(relay->service->store, relay->overdue.items[i], &row->work.entry, on_row_loaded,
                    row);
    }
}

static void begin_pass(void *context)
{
    struct relay *relay = context;
    if (relay->stopping)
        return;
    relay->busy = true;
    relay->overdue.count = 0;
    relay->claim_count = 0;
    relay->failure = (struct error){0};
    outbox_claim_overdue(relay->service->store, relay->node, FAN_OUT_CLAIMS_MAX, &relay->overdue,
                         on_claimed, relay);
}

static void sweep(void *context)
{
    struct relay *relay = context;
    tick_sweep(relay->service->store, relay->node, service_ignore, NULL);
    lio_timer_start(relay->service->loop, &relay->sweep_timer, SWEEP_INTERVAL_MS, sweep, relay);
}

struct relay *relay_start(struct service *service, int node)
{
    struct relay *relay = mem_new(sizeof *relay);
    relay->service = service;
    relay->node = node;
    begin_pass(relay);
    sweep(relay);
    return relay;
}

void relay_stop(struct relay *relay)
{
    struct lio_loop *loop = relay->service->loop;
    relay->stopping = true;
    while (relay->busy)
        lio_loop_turn(loop, 100);
    lio_timer_stop(loop, &relay->pass_timer);
    lio_timer_stop(loop, &relay->sweep_timer);
    numbers_fini(&relay->overdue);
    free(relay);
}
