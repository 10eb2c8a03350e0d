/*
 * A process's copy of one reader's state (see feed/reader_state.h), and how it stays true.
 *
 * A change is committed with a pending entry for the change log, which brings it to every copy
 * within a second, whatever becomes of the request. That is too slow for the reader's next read. So
 * before it answers, the request also adds the change to the journal in the reader's timeline. A
 * page reads the timeline anyway, and applies the entries of the journal that its copy lacks. If
 * there are too many, or the timeline is of another build, the copy is loaded again.
 */
#pragma once

#include "cache/cache.h"
#include "feed/timeline.h"

/* Release it with cached_release(). */
struct cached_state {
    struct cached cached;
    int64_t build_id;
    int64_t journal_count; /* it has that build's changes up to here */
    uint64_t kinds_hash;   /* of the reactions that its bits stand for */
    struct reader_state state;
    struct reader_entry storage[];
};

/* `recent` was loaded after `timeline` was read. */
struct cached_state *cached_state_new(const struct recent_reactions *recent,
                                      const struct timeline *timeline, uint64_t kinds_hash);

/* A copy with room for `more` entries. */
struct cached_state *cached_state_copy(const struct cached_state *old, size_t more);

/* Holds `old` or a copy, with all of the timeline's journal. NULL if it must be loaded again. */
struct cached_state *cached_state_catch_up(struct cached_state *old,
                                           const struct timeline *timeline);

/* Applies an entry of the change log to the user's copy, if there is one. */
void cached_state_update(struct cache *states, int64_t user, struct reader_change change);
