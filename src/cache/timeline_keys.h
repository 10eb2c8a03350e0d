/* The timelines as a whole, for tools. What a call is given must live until `done`. */
#pragma once

#include "cache/timelines.h"

/* Zero starts a scan. */
struct timeline_scan {
    struct numbers users; /* of the last step; a user may come in two steps. The caller frees it */
    int64_t keys_seen;    /* in all steps, timelines or not */
    bool ended;

    /* The rest belongs to timeline_keys.c. */
    struct timelines *timelines;
    size_t server;
    char cursor[24];
    done_fn *done;
    void *context;
};

/* One step through the users who have a timeline. It may find none although more follow. */
void timelines_scan(struct timelines *timelines, struct timeline_scan *scan, done_fn *done,
                    void *context);

/* Lets these users' timelines expire within `idle_ms`. There is at least one user. */
void timelines_shorten(struct timelines *timelines, const struct numbers *users, int64_t idle_ms,
                       done_fn *done, void *context);

/* Of the whole Redis or cluster, which may serve others too. */
struct redis_usage {
    int64_t keys;
    int64_t used_bytes;
    int64_t max_bytes;      /* 0 for no limit */
    int64_t oldest_version; /* the major one */
    bool is_unbounded;      /* these two hold if they do for any node */
    bool refuses_when_full;
};

void timelines_read_usage(struct timelines *timelines, struct redis_usage *usage, done_fn *done,
                          void *context);
