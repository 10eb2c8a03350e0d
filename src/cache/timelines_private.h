/* What the files of the timelines share. */
#pragma once

#include <inttypes.h>
#include <loopio/throttle.h>
#include <stdio.h>

#include "cache/timelines.h"
#include "feed/dormant.h"
#include "feed/pace.h"
#include "feed/pacer.h"

#define OPENINGS_KEY_PATTERN "feedd:????????:openings"

enum {
    HASH_TAGS = 64, /* few, since the keys of one script must share a tag on a cluster */
    GENERATION_FRESH_US = 1000 * 1000,
    KEY_SIZE = sizeof TIMELINE_KEY_PATTERN - 1,
    OPENINGS_KEY_SIZE = sizeof OPENINGS_KEY_PATTERN - 1,
};

struct known_generation {
    uint64_t connection;
    int64_t server;
    int64_t learned_us;
};

struct timelines {
    struct lio_loop *loop;
    struct lio_redis *redis;
    const _Atomic int64_t *namespace;
    bool is_cluster;
    bool closing;
    struct known_generation generations[HASH_TAGS]; /* only the first, unless it is a cluster */

    /* Reads go out together, since waking Redis costs more than a read does. */
    struct timeline_read *unsent[READS_WORTH_A_TRIP];
    size_t unsent_count;
    size_t unanswered; /* with the unsent */
    struct lio_throttle sending;
    struct pacer pacer;

    struct own_posts *own_posts; /* of this turn */
    struct dormant_users dormant;
};

struct openings_key {
    char text[sizeof OPENINGS_KEY_PATTERN];
};

struct openings_key timelines_openings_key(const struct timelines *timelines);

struct decimal {
    char text[24];
};

static inline struct lio_redis_arg decimal_arg(struct decimal *decimal, int64_t number)
{
    int size = snprintf(decimal->text, sizeof decimal->text, "%" PRId64, number);
    return (struct lio_redis_arg){decimal->text, (size_t)size};
}

static inline size_t tag_of(int64_t user)
{
    return (uint64_t)user % HASH_TAGS;
}

static inline bool is_refusal(const struct lio_redis_result *result, const char *code)
{
    return result->status == LIO_REFUSED && strncmp(result->cause, code, strlen(code)) == 0;
}

/* After a write: Redis is woken anyway, so the reads that are waiting go too. */
void timelines_share_trip(struct timelines *timelines);

/* Sends what timelines_deliver_own() has gathered, if anything. */
void timelines_send_own_posts(void *context);

/* Ends one piece of a join. */
void timelines_on_written(void *join, const struct lio_redis_result *result);

const struct error *timelines_explain(struct error *error, const struct lio_redis_result *result);

struct known_generation *generation_known_for(const struct timeline_read *read);

/* Whether it has been learned on the read's connection within the last second. */
bool generation_is_fresh(const struct timeline_read *read);

/* Learns it, and calls `then` with the read. A failure ends the read. */
void generation_learn(struct timeline_read *read, lio_fn *then);
