#include "http/vitals.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "http/route_metrics.h"

enum {
    INTERVAL_MS = 2000,
    SAMPLES = 300,
};

/* Counts since the start. */
struct sample {
    int64_t unix_ms;
    int64_t steady_us;
    uint64_t pages;
    uint64_t posts;
    uint64_t failures;
    uint64_t latency[LATENCY_BUCKETS];
    int64_t lag_ms;
};

struct vitals {
    struct service *service;
    struct lio_timer timer;
    size_t taken;
    struct sample ring[SAMPLES];
};

static void take_sample(void *context)
{
    struct vitals *vitals = context;
    struct view_state view = view_read(vitals->service->process->view);
    struct sample *sample = &vitals->ring[vitals->taken++ % SAMPLES];
    *sample = (struct sample){
        .unix_ms = clock_wall_ms(),
        .steady_us = clock_steady_us(),
        .pages = metrics_total(METRIC_FEED_PAGES),
        .posts = metrics_total(METRIC_POSTS_PUSHED) + metrics_total(METRIC_POSTS_PULLED),
        .failures = metrics_total(METRIC_ANSWERS_5XX),
        .lag_ms = view_lag_ms(&view),
    };
    route_metrics_read_latency(sample->latency);
    lio_timer_start(vitals->service->loop, &vitals->timer, INTERVAL_MS, take_sample, vitals);
}

struct vitals *vitals_new(struct service *service)
{
    struct vitals *vitals = mem_new(sizeof *vitals);
    vitals->service = service;
    take_sample(vitals);
    return vitals;
}

void vitals_free(struct vitals *vitals)
{
    lio_timer_stop(vitals->service->loop, &vitals->timer);
    free(vitals);
}

static json_t *interval_to_json(const struct sample *before, const struct sample *after)
{
    double seconds = (double)(after->steady_us - before->steady_us) / 1e6;
    uint64_t latency[LATENCY_BUCKETS];
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
        latency[bucket] = after->latency[bucket] - before->latency[bucket];
    return json_pack("{s:I, s:f, s:f, s:f, s:f, s:f, s:I}", "time", after->unix_ms, "pages",
                     (double)(after->pages - before->pages) / seconds, "posts",
                     (double)(after->posts - before->posts) / seconds, "failures",
                     (double)(after->failures - before->failures) / seconds, "p50_ms",
                     latency_quantile_ms(latency, 0.5), "p99_ms",
                     latency_quantile_ms(latency, 0.99), "lag_ms", after->lag_ms);
}

json_t *vitals_to_json(const struct vitals *vitals)
{
    json_t *samples = json_array();
    for (size_t n = vitals->taken > SAMPLES ? vitals->taken - SAMPLES : 0; n + 1 < vitals->taken;
         n++)
        json_array_append_new(samples, interval_to_json(&vitals->ring[n % SAMPLES],
                                                        &vitals->ring[(n + 1) % SAMPLES]));
    struct view_state view = view_read(vitals->service->process->view);
    return json_pack("{s:s, s:b, s:I, s:o}", "version", FEEDD_VERSION, "ready", !view.stale,
                     "settings_version", view.settings_version, "samples", samples);
}
