/*
 * What a fan-out threshold would cost. The model counts each kind of work that a workload causes,
 * and multiplies by a price for each kind.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    COST_BANDS_MAX = 64,
};

/* The authors with `least` followers or more, up to the next band's `least`. */
struct cost_band {
    int64_t least;
    int64_t most; /* followers of its largest author; 0 if it has none */
    int64_t authors;
    double follows;    /* their followers, added up */
    double posts;      /* in any unit that all bands share */
    double deliveries; /* those posts times their authors' followers */
};

/* How many authors of each band one reader follows. */
struct cost_reader {
    float follows[COST_BANDS_MAX];
};

/* The thresholds that can be predicted are the bands' lower bounds, which rise from 0. */
struct workload {
    struct cost_band bands[COST_BANDS_MAX];
    size_t band_count;
    struct cost_reader *sample; /* of the active readers; whoever sets it frees it */
    size_t sample_count;

    double readers; /* who have a timeline, and share the pages evenly */
    double pages;   /* a second */
    double posts;   /* a second */
    double seconds; /* for which this goes on; timelines and the pulled index fill meanwhile */

    int servers;
    int apis;
    int processes; /* APIs and workers */
    int64_t timeline_cap;
    size_t pulled_capacity;
};

/* name in code, name in reports. A batch is what its members share, whatever their number. */
#define COST_WORK_TABLE(X)                                                                  \
    X(WORK_TICK, "tick")               /* one process reads one server */                   \
    X(WORK_PAGE, "page")               /* a warm page */                                    \
    X(WORK_PAGE_BATCH, "page_batch")   /* a turn of an API's loop and of Redis's */         \
    X(WORK_TIMELINE_ID, "timeline_id") /* an id in a timeline that is read */               \
    X(WORK_PULL, "pull")               /* a page merges one author's pulled posts */        \
    X(WORK_LOAD, "load")               /* an API fetches a post that it has not seen yet */ \
    X(WORK_REBUILD, "rebuild")         /* a page from the author index */                   \
    X(WORK_POST, "post")               /* a commit and the end of its outbox row */         \
    X(WORK_POST_BATCH, "post_batch")                                                        \
    X(WORK_WAKE, "wake") /* a server takes up posts after a pause, with cold CPU caches */  \
    X(WORK_KEEP, "keep") /* one process takes in one pulled post */                         \
    X(WORK_JOB, "job")   /* a message and a read of followers */                            \
    X(WORK_JOB_BATCH, "job_batch")                                                          \
    X(WORK_DELIVERY, "delivery") /* a follower of a pushed post */                          \
    X(WORK_APPEND, "append")     /* such a follower who has a timeline */

enum work {
#define X(work, name) work,
    COST_WORK_TABLE(X)
#undef X
    WORK_KINDS
};

/* Microseconds of CPU for one piece of work, over feedd, PostgreSQL, Redis and NATS. */
extern const double cost_prices[WORK_KINDS];

struct cost {
    int64_t threshold;
    int64_t pulled_authors;
    double deliveries; /* a second, to followers with or without a timeline */
    double pulls;      /* pulled authors whom the average reader follows */
    int64_t largest_fan_out;
    double delivery_ms; /* of that fan-out, by a worker with nothing else to do */
    double redis_bytes;
    double work[WORK_KINDS]; /* a second */
    double cores;
};

/* For the threshold at which `band` begins. */
struct cost cost_predict(const struct workload *workload, const double prices[WORK_KINDS],
                         size_t band);

enum {
    COST_WORTHWHILE_PERCENT = 5, /* a smaller saving is within the model's error */
};

/*
 * The index in `curve` of the cheapest threshold that delivers within `delivery_ms`, or `present`
 * if that does too and a change is not worthwhile. The curve starts at threshold 0.
 */
size_t cost_choose(const struct cost *curve, size_t count, size_t present, double delivery_ms);
