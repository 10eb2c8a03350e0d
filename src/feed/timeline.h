/*
 * A timeline as Redis holds it: one string, so that eviction takes all of it or none.
 *
 *     server 8 | epoch 8 | build id 8 | floor 8 | built 8 | journal 56 | ids, 8 bytes each
 *
 * The ids are in order of arrival. The journal has the last three changes of the reader's own
 * state, newest first, after a count of all since the build. That count has its top bit set, as no
 * id has.
 *
 * The scripts in cache/timelines.lua write the same layout.
 */
#pragma once

#include "feed/merge.h"
#include "feed/reader_state.h"

enum {
    JOURNAL_SIZE = 3,
    TIMELINE_HEADER_SIZE = 96,
    TIMELINE_BUILDING = -1,          /* the floor until a build finishes */
    BUILD_DEPTH = 32,                /* from each server; deliveries deepen a timeline for free */
    HISTORY_DEPTH = BUILD_DEPTH + 1, /* so that one author's alone can fill a build */
};

/* A timeline under any other generation than the present one may have missed deliveries. */
struct cache_generation {
    int64_t server; /* from Redis's replication id, which a restart or a failover changes */
    int64_t epoch;  /* from PostgreSQL, where an import or a restore changes it */
};

struct journal {
    int64_t count;
    struct reader_change latest[JOURNAL_SIZE];
};

struct timeline {
    struct cache_generation generation;
    int64_t
        build_id; /* random for each build; a change of relations deletes the key, and so ends it */
    int64_t built; /* the settled point at the build: pulled posts up to here are in the list */
    struct journal journal;
    struct id_list list;
};

/* Replaces what `timeline` holds. False if the bytes are not a timeline. */
bool timeline_decode(struct timeline *timeline, const char *bytes, size_t size);
void timeline_fini(struct timeline *timeline);

/* A timeline is cut back to `keep` ids once it has more than `limit`. */
struct timeline_bounds {
    int64_t keep;
    int64_t limit;
};

struct timeline_bounds timeline_bounds(int64_t cap);
