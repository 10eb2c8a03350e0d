#include "http/route_metrics.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/metrics.h"

enum {
    SETS = 16, /* threads beyond this many share */
    CLASSES = 3,
};

static const char *const class_names[CLASSES] = {"2xx", "4xx", "5xx"};

/* The last bucket has no bound. */
static const int64_t bounds_us[LATENCY_BUCKETS - 1] = {100,    250,    500,     1000,    2500,
                                                       5000,   10000,  25000,   50000,   100000,
                                                       250000, 500000, 1000000, 2500000, 5000000};

enum {
    FIRST_BUCKET = CLASSES,
    TOTAL_US = FIRST_BUCKET + LATENCY_BUCKETS,
    FIGURES,
};

static _Atomic uint64_t figures[SETS][ROUTES_MAX][FIGURES];

/* Of each route that has been asked for. */
static struct {
    _Atomic(const char *) method;
    _Atomic(const char *) path;
} names[ROUTES_MAX];

static void add(_Atomic uint64_t *figure, uint64_t amount)
{
    atomic_fetch_add_explicit(figure, amount, memory_order_relaxed);
}

void route_metrics_add(const struct route_label *route, int status, int64_t took_us)
{
    static const struct route_label none = {"", "", 0};
    if (route->number == 0)
        route = &none;
    if (names[route->number].path == NULL) {
        names[route->number].method = route->method;
        names[route->number].path = route->path;
    }
    _Atomic uint64_t *own = figures[metrics_thread_number() % SETS][route->number];
    int bucket = 0;
    while (bucket < LATENCY_BUCKETS - 1 && took_us > bounds_us[bucket])
        bucket++;
    add(&own[(status >= 400) + (status >= 500)], 1);
    add(&own[FIRST_BUCKET + bucket], 1);
    add(&own[TOTAL_US], (uint64_t)took_us);
}

static uint64_t total(size_t route, int figure)
{
    uint64_t sum = 0;
    for (int set = 0; set < SETS; set++)
        sum += figures[set][route][figure];
    return sum;
}

static void write_answers(struct buf *out, size_t route, const char *labels)
{
    for (int each = 0; each < CLASSES; each++)
        buf_printf(out, "feedd_http_requests_total{%s,class=\"%s\"} %" PRIu64 "\n", labels,
                   class_names[each], total(route, each));
}

static void write_latency(struct buf *out, size_t route, const char *labels)
{
    static const char name[] = "feedd_http_request_duration_seconds";
    uint64_t count = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
        char bound[16] = "+Inf";
        if (bucket < LATENCY_BUCKETS - 1)
            snprintf(bound, sizeof bound, "%g", (double)bounds_us[bucket] / 1e6);
        count += total(route, FIRST_BUCKET + bucket);
        buf_printf(out, "%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", name, labels, bound, count);
    }
    buf_printf(out, "%s_sum{%s} %.6f\n", name, labels, (double)total(route, TOTAL_US) / 1e6);
    buf_printf(out, "%s_count{%s} %" PRIu64 "\n", name, labels, count);
}

static void write_each(struct buf *out, void (*write)(struct buf *, size_t, const char *))
{
    for (size_t route = 0; route < ROUTES_MAX; route++) {
        const char *path = names[route].path;
        if (path == NULL)
            continue;
        char labels[128];
        snprintf(labels, sizeof labels, "method=\"%s\",route=\"%s%s\"", names[route].method,
                 route > 0 ? "/" : "unknown", path);
        write(out, route, labels);
    }
}

void route_metrics_write(struct buf *out)
{
    metrics_write_heading(out, "http_requests_total", "Answers on the API port, by route.",
                          "counter");
    write_each(out, write_answers);
    metrics_write_heading(out, "http_request_duration_seconds",
                          "From a request's arrival to its answer, or the start of its stream.",
                          "histogram");
    write_each(out, write_latency);
}

void route_metrics_read_latency(uint64_t counts[LATENCY_BUCKETS])
{
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
        counts[bucket] = 0;
        for (size_t route = 0; route < ROUTES_MAX; route++)
            if (names[route].path != NULL)
                counts[bucket] += total(route, FIRST_BUCKET + bucket);
    }
}

/* Answers are taken to lie evenly within their bucket, as Prometheus takes them. */
double latency_quantile_ms(const uint64_t counts[LATENCY_BUCKETS], double share)
{
    double rank = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
        rank += share * (double)counts[bucket];
    double low_us = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS - 1 && rank > 0; bucket++) {
        double count = (double)counts[bucket];
        if (rank <= count)
            return (low_us + ((double)bounds_us[bucket] - low_us) * rank / count) / 1000;
        rank -= count;
        low_us = (double)bounds_us[bucket];
    }
    return low_us / 1000;
}
