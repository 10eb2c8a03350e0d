/* Lists what a user's server holds on them, a batch at a time, for an export. */
#pragma once

#include "store/pg/store.h"

enum {
    EXPORT_ROWS_MAX = 64
};

enum export_kind {
    EXPORT_POSTS,     /* by id */
    EXPORT_LIKES,     /* by post; the value is when, in microseconds, or at most 0 once it ended */
    EXPORT_RELATIONS, /* by the other user; the values are the ids at which each kind began, or 0,
                         and then the end of the mute */
    EXPORT_KEYS,      /* by text; the value is the key's post, or 0 if that is deleted */
};

/* The key of a row: a number or a text, perhaps after two other numbers. */
struct export_cursor {
    int64_t prefix[2];
    int64_t number;
    char text[POST_KEY_MAX + 1];
};

struct export_row {
    struct export_cursor key;
    int64_t values[5];
};

/* It starts as zero. A batch with fewer than EXPORT_ROWS_MAX is the last. */
struct export_rows {
    size_t count;
    struct export_row items[EXPORT_ROWS_MAX];
};

void export_list(struct store *store, int64_t user, enum export_kind kind,
                 const struct export_cursor *after, struct export_rows *rows, done_fn *done,
                 void *context);
