/* Answers and their latency, by route. Any thread may use these. */
#pragma once

#include "base/buf.h"

enum {
    ROUTES_MAX = 256,
    LATENCY_BUCKETS = 16,
};

/* Its strings are static. Zero stands for a request without a route. */
struct route_label {
    const char *method;
    const char *path;
    size_t number; /* from 1, and below ROUTES_MAX */
};

void route_metrics_add(const struct route_label *route, int status, int64_t took_us);

/* Adds to `out`, in Prometheus's text format. */
void route_metrics_write(struct buf *out);

/* The answers so far in each bucket, over all routes. */
void route_metrics_read_latency(uint64_t counts[LATENCY_BUCKETS]);

/* The time within which this share of the answers in `counts` came; 0 without any. */
double latency_quantile_ms(const uint64_t counts[LATENCY_BUCKETS], double share);
