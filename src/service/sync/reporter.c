#include "service/sync/reporter.h"

#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "store/pg/shard_calls.h"

enum {
    REPORT_INTERVAL_MS = 1000,
    RETRY_INTERVAL_MS = 100,
};

static void send_report(void *context);

static void on_reported(void *context, const struct error *error)
{
    struct reporter *reporter = context;
    reporter->sending = false;
    if (reporter->stopping)
        return;
    uint64_t wait_ms = reporter->urgent ? 0 : REPORT_INTERVAL_MS;
    lio_timer_start(reporter->loop, &reporter->timer, error != NULL ? RETRY_INTERVAL_MS : wait_ms,
                    send_report, reporter);
    if (error == NULL && !reporter->listed) {
        reporter->listed = true;
        reporter->on_listed(reporter->context);
    }
}

static void measure_shards(struct reporter *reporter)
{
    uint64_t calls[SHARD_COUNT];
    shard_calls_read(calls);
    shard_meter_read(&reporter->shard_meter, clock_steady_us(), calls);
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        reporter->report.shard_calls[shard] = shard_meter_per_minute(&reporter->shard_meter, shard);
}

static void send_report(void *context)
{
    struct reporter *reporter = context;
    lio_timer_stop(reporter->loop, &reporter->timer);
    reporter->sending = true;
    reporter->urgent = false;
    traffic_meter_read(&reporter->meter, clock_steady_us(), metrics_total(METRIC_FEED_PAGES),
                       metrics_total(METRIC_POSTS_PUSHED) + metrics_total(METRIC_POSTS_PULLED));
    reporter->report.traffic = reporter->meter.recent;
    measure_shards(reporter);
    process_report_send(reporter->store, &reporter->report, on_reported, reporter);
}

void reporter_start(struct reporter *reporter, const struct process *process)
{
    struct process_report *report = &reporter->report;
    gethostname(reporter->host, sizeof reporter->host - 1);
    reporter->fingerprints = settings_fingerprints(process->settings, process->hash_key);
    randombytes_buf(&report->id, sizeof report->id);
    report->host = reporter->host;
    report->pid = getpid();
    report->fingerprints = reporter->fingerprints;
    send_report(reporter);
}

void reporter_report_now(struct reporter *reporter)
{
    reporter->urgent = true;
    if (reporter_has_started(reporter) && !reporter->sending && !reporter->stopping)
        send_report(reporter);
}

void reporter_stop(struct reporter *reporter)
{
    reporter->stopping = true;
    lio_timer_stop(reporter->loop, &reporter->timer);
    while (reporter->sending)
        lio_loop_turn(reporter->loop, 100);
    if (reporter_has_started(reporter))
        process_report_withdraw(reporter->store, reporter->report.id, service_ignore, NULL);
    free(reporter->fingerprints);
}
