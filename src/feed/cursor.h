/*
 * Cursors. They hold only ids, so they outlive processes and caches. Clients keep them, which makes
 * the encoding part of the stored format: a byte with the kind and the exclusions, the posts
 * that were lately given if there are any, big-endian numbers and a checksum, in base64url.
 */
#pragma once

#include "base/buf.h"
#include "feed/merge.h"
#include "feed/relation.h"
#include "feed/repeats.h"

struct cursor_text {
    char text[40];
};

enum exclusion {
    EXCLUDE_REPLIES = 1 << 0,
    EXCLUDE_REPOSTS = 1 << 1, /* plain ones */
    EXCLUDE_OUTSIDE_REPLIES = 1 << 2,
};

/* Where a walk through pages stands. */
struct walk {
    struct window window;
    int64_t newer; /* where the next poll starts: every post up to here is in this walk */
    bool begun;    /* once a first page has fixed `newer` */
    unsigned exclude;
    bool keeps_repeats;
    struct given_posts given; /* in a home feed that leaves them out */
};

/* A walk from the top, and one through what has come since a settled point or its cursor. */
struct walk walk_from_top(void);
struct walk walk_since(int64_t newer);
bool walk_from_newer(struct walk *walk, const char *cursor);

/* Fixes `newer` at the settled point. A partial page, or a process that lags, leaves a poll's. */
void walk_begin(struct walk *walk, int64_t settled, bool partial);

struct cursor_text walk_to_newer(const struct walk *walk);
void walk_to_next(const struct walk *walk, struct buf *cursor);
bool walk_from_next(struct walk *walk, const char *cursor);

/*
 * The `next` of a ranked walk also lists what is left of the last window, in order. The ranking is
 * thus fixed, whatever happens to the counts. Reading replaces `left`.
 */
void walk_to_ranked(const struct walk *walk, const struct numbers *left, struct buf *cursor);
bool walk_from_ranked(struct walk *walk, struct numbers *left, const char *cursor);

/* The `next` cursor of a list of users. */
struct cursor_text list_position_to_next(const struct list_position *position);
bool list_position_from_next(struct list_position *position, const char *cursor);

enum {
    CURSOR_NUMBERS_MAX = 103
};

/* The `next` cursor of a thread, or of any walk that needs several numbers. Reading adds to
 * `numbers`. */
void thread_position_to_next(const struct numbers *numbers, struct buf *cursor);
bool thread_position_from_next(struct numbers *numbers, const char *cursor);
