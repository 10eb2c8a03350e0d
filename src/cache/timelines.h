/* One thread's connection to the timelines in Redis. Each call completes on the loop. */
#pragma once

#include <loopio/redis.h>

#include "base/settings.h"
#include "feed/delivery.h"
#include "feed/timeline.h"

struct timelines;

/* `namespace` is read for each key. */
struct timelines *timelines_new(struct lio_loop *loop, const struct settings *settings,
                                const _Atomic int64_t *namespace);

/* Fails what is waiting before it returns. */
void timelines_free(struct timelines *timelines);

enum timeline_state {
    TIMELINE_READY,
    TIMELINE_MISSING,     /* timelines_open() would start it */
    TIMELINE_TO_BUILD,    /* the key now collects deliveries, and the caller is to finish it */
    TIMELINE_BEING_BUILT, /* by another request: ask again soon */
};

struct timeline_read {
    int64_t user;
    int64_t epoch;
    int64_t idle_ms;
    bool peeks; /* at the header alone, and changes nothing: what is not ready is missing */

    enum timeline_state state;
    struct timeline timeline; /* the caller frees it */
    int round_trips;

    /* The rest belongs to timelines.c. */
    struct timelines *timelines;
    uint64_t connection; /* that last answered for the key */
    int openings;
    done_fn *done;
    void *context;
};

/* Reads a timeline and puts off its expiry. A warm one costs one plain command. */
void timelines_read(struct timelines *timelines, struct timeline_read *read, done_fn *done,
                    void *context);

/* How many of those Redis has not answered yet. */
size_t timelines_waiting_reads(const struct timelines *timelines);

/* Goes on with a read that found no timeline, and starts one unless another request has. */
void timelines_open(struct timeline_read *read, done_fn *done, void *context);

/* Ends the build that has `timeline`'s build id with its newest `cap` ids, which are sorted. */
void timelines_finish(struct timelines *timelines, int64_t user, const struct timeline *timeline,
                      int64_t cap, done_fn *done, void *context);

/* Appends to those timelines that exist. It takes the plan, which has at least one delivery. */
void timelines_deliver(struct timelines *timelines, struct delivery_plan plan, int64_t cap,
                       done_fn *done, void *context);

/* The same for a post and its author's timeline. The posts of one turn share a script. */
void timelines_deliver_own(struct timelines *timelines, int64_t author, int64_t post, int64_t cap,
                           done_fn *done, void *context);

/*
 * Learns who has started a timeline lately. If it sets `has_log`, timelines_drop_dormant() holds
 * for the posts that were committed before it began. It does not fail, and on a cluster it does
 * nothing.
 */
void timelines_read_openings(struct timelines *timelines, bool *has_log, done_fn *done,
                             void *context);

/* Leaves those of `users` who may have a timeline. */
void timelines_drop_dormant(const struct timelines *timelines, struct numbers *users);

/* Adds a change to the journal of the user's timeline, if they have one. */
void timelines_journal(struct timelines *timelines, int64_t user, struct reader_change change,
                       done_fn *done, void *context);

void timelines_drop(struct timelines *timelines, int64_t user, done_fn *done, void *context);

/* For tools that walk the keys: the namespace, a hash tag, and the user. */
#define TIMELINE_KEY_PATTERN "feedd:????????:{??}:????????????????"

struct timeline_key {
    char text[sizeof TIMELINE_KEY_PATTERN];
};

struct timeline_key timeline_key(const struct timelines *timelines, int64_t user);
struct lio_redis *timelines_redis(struct timelines *timelines);
