/* All that a user's server holds on them, a part at a time, for an export. */
#pragma once

#include "store/pg/store.h"

enum {
    HOLDINGS_MAX = 64
};

enum holding_kind {
    HOLDING_POST,     /* key: its id */
    HOLDING_LIKE,     /* key: the post; first value: when, in milliseconds */
    HOLDING_RELATION, /* key: the other user; values: the id at which each relation_kind began */
    HOLDING_DELETED_KEY,
    HOLDING_KINDS,
};

struct holding {
    int64_t key;
    int64_t values[4];
    char text[POST_KEY_MAX + 1]; /* a deleted key */
};

/* It starts as zero. A part with fewer than HOLDINGS_MAX is the last. */
struct holdings {
    size_t count;
    struct holding items[HOLDINGS_MAX];
};

/* Replaces a full part with the one after it, and an empty one with the first. */
void holdings_read_next(struct store *store, int64_t user, enum holding_kind kind,
                        struct holdings *part, done_fn *done, void *context);
