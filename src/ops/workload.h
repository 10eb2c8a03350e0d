/* Finds out what the installation holds and does, in the terms of the cost model. */
#pragma once

#include "feed/cost.h"
#include "ops/ops.h"

enum {
    WORKLOAD_OBSERVE = -1,
    WORKLOAD_ENOUGH = 200, /* pages or posts, for a rate or a mix to be believed */
};

/* What to assume. Each of the first three may be WORKLOAD_OBSERVE. */
struct workload_request {
    int64_t pages_a_day;
    int64_t posts_a_day;
    int64_t readers;
    int64_t window_ms;         /* whose posts show who posts */
    int64_t lasting_ms;        /* how long the traffic goes on */
    struct numbers thresholds; /* sorted, from 0 */
};

enum posters_source {
    POSTERS_RECENT,
    POSTERS_STORED,
    POSTERS_UNIFORM,
};

struct workload_estimate {
    struct workload workload;
    enum posters_source posters;
    bool readers_in_redis; /* otherwise the sample is of all who follow someone */
    double seen_pages;     /* by the live processes, lately */
    double seen_posts;
    bool enough_traffic; /* each rate was either given or seen often enough */
};

/* Either way the caller ends with workload_estimate_fini(). */
void workload_estimate_take(struct ops *ops, const struct workload_request *request,
                            const struct live_settings *live, struct workload_estimate *estimate,
                            done_fn *done, void *context);
void workload_estimate_fini(struct workload_estimate *estimate);
