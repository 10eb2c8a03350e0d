/*
 * Cursors. They hold only ids, so they outlive processes and caches. Clients keep them, which makes
 * the encoding part of the stored format: a kind, big-endian numbers and a checksum, in base64url.
 */
#pragma once

#include "feed/merge.h"
#include "feed/relation.h"

struct cursor_text {
    char text[40];
};

/* Where a walk through pages stands. */
struct walk {
    struct window window;
    int64_t newer; /* where the next poll starts: every post up to here is in this walk */
    bool begun;    /* once a first page has fixed `newer` */
};

/* A walk from the top, and one through what has come since a `newer` cursor. */
struct walk walk_from_top(void);
bool walk_from_newer(struct walk *walk, const char *cursor);

/* Fixes `newer` at the settled point. A partial page, or a process that lags, leaves a poll's. */
void walk_begin(struct walk *walk, int64_t settled, bool partial);

struct cursor_text walk_to_newer(const struct walk *walk);
struct cursor_text walk_to_next(const struct walk *walk);
bool walk_from_next(struct walk *walk, const char *cursor);

/* The `next` cursor of a list of users. */
struct cursor_text list_position_to_next(const struct list_position *position);
bool list_position_from_next(struct list_position *position, const char *cursor);
