/*
 * Walks a tree of replies depth first, oldest first, from nothing but lists of each post's
 * children. It stores no paths, so a reply costs no more to write, and old ones need no migration.
 * Pure.
 *
 * What is left of the walk is a row of items in reading order. Each is a reply that is known, or a
 * gap that is not listed yet. To get the next 20 replies, the caller lists every gap before the
 * 21st, all at once, and repeats that until there is none. So a page takes as many rounds as it has
 * levels, whatever the size of the thread.
 *
 * A cursor keeps one gap for each level that has more. Beyond FRAMES_MAX of those it keeps the
 * deepest, and then an item that says where to climb on from.
 */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/numbers.h"

enum tree_item_kind {
    TREE_REPLY, /* `id` */
    TREE_GAP,   /* the replies to `parent` from `id` on, with all below them */
    TREE_CLIMB, /* all that follows the reply `id` and what is below it; its parent is not known */
};

struct tree_item {
    enum tree_item_kind kind;
    int64_t parent;
    int64_t id;
    int64_t depth; /* 1 for a reply to the first post */

    /* For the caller to fill in an item that tree_walk_ask() has chosen. */
    size_t wanted;        /* 0 if it is not chosen */
    struct numbers found; /* for a gap, at least its oldest `wanted`; for a climb, the parent */
};

/* Zero is a walk that has ended. */
struct tree_walk {
    struct tree_item *items;
    size_t count;
    int64_t top;         /* the first post, which imports can put below itself */
    int64_t shown_depth; /* the client has every post down to here, above the next reply */
};

void tree_walk_start(struct tree_walk *walk, int64_t post);

/* Chooses the items to fill in, so that `replies` are known and whether more follow. False for
 * none. */
bool tree_walk_ask(struct tree_walk *walk, size_t replies);

/* Takes in what was found. */
void tree_walk_learn(struct tree_walk *walk);

/* Moves up to `most` replies to `replies`, as far as they are known with no gap. Returns how many.
 */
size_t tree_walk_take(struct tree_walk *walk, struct tree_item *replies, size_t most);

/*
 * Call it for each reply that was taken, in order. For one that is shown, it returns how many of
 * the posts just above it were not, and so must be stood in for.
 */
int64_t tree_walk_visit(struct tree_walk *walk, int64_t depth, bool is_shown);

void tree_walk_to_next(struct tree_walk *walk, struct buf *cursor);

/* A failure leaves nothing. */
bool tree_walk_from_next(struct tree_walk *walk, const char *cursor);

void tree_walk_fini(struct tree_walk *walk);
