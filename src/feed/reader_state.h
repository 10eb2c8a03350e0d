/*
 * What one reader has done themselves: which posts they like and have reposted, and whatever a part
 * adds, such as a read marker. It is a sorted table from keys to values. A post's key is its id,
 * and a part's keys are negative.
 *
 * Changes reach a copy in any order, and more than once: from PostgreSQL, from the timeline's
 * journal and from the change log. That is safe because the larger value in size always wins. A
 * like's value is the time of its last change, which is negative once the like has ended.
 */
#pragma once

#include "base/numbers.h"

enum {
    READER_RELOAD = 0,     /* the key of a change that no copy can follow */
    RECENT_REACTIONS = 64, /* likes, and reposts, that a copy starts with */
    READER_NOT_LOADED = -1,
};

struct reader_change {
    int64_t key;
    int64_t value;
};

struct reader_entry {
    int64_t key;
    int64_t value;
    int64_t repost;  /* 0 for none; READER_NOT_LOADED if only changes have reached this entry */
    int64_t choices; /* see feed/entry.h; a change of these has the copy loaded again */
};

/* The owner provides the room for `entries`. */
struct reader_state {
    int64_t floor; /* a key above it that has no entry was never set */
    size_t count;
    struct reader_entry *entries;
};

/* Each has pairs for the newest RECENT_REACTIONS posts, newest first: post and value, repost or
 * choice. */
struct recent_reactions {
    struct numbers likes;
    struct numbers reposts;
    struct numbers choices;
};

void recent_reactions_fini(struct recent_reactions *recent);

/* It needs room for an entry for each pair. */
void reader_state_init(struct reader_state *state, const struct recent_reactions *recent);

/* False if the state does not know, so that the entry must be loaded. */
bool reader_state_find(const struct reader_state *state, int64_t key, struct reader_entry *entry);

/* These two need room for one more entry. The second takes one that was loaded. */
void reader_state_change(struct reader_state *state, struct reader_change change);
void reader_state_learn(struct reader_state *state, struct reader_entry loaded);

/* Whether reader_state_change() would leave it as it is. */
bool reader_state_has(const struct reader_state *state, struct reader_change change);
