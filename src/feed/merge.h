/*
 * The merge: the newest few ids of several lists, each once.
 *
 * Every list knows its floor and is complete strictly above it. A merge therefore trusts its lists
 * only down to the highest floor among them; what lies below must come from the author index.
 */
#pragma once

#include "base/numbers.h"

enum {
    PAGE_LIMIT_DEFAULT = 20,
    PAGE_LIMIT_MAX = 100,
    MERGE_MAX = PAGE_LIMIT_MAX + 1, /* one beyond a page tells whether another follows */
};

/* Ids in any order, repeats allowed. With a floor of 0, nothing is missing. */
struct id_list {
    struct numbers ids;
    int64_t floor;
};

/* The ids between two bounds, without the bounds. */
struct window {
    int64_t after;
    int64_t before;
    bool polling; /* leaves out imported posts, which are history and not new */
};

bool window_is_empty(const struct window *window);

/* Whether some of the window lies above `floor`. */
bool window_reaches_above(const struct window *window, int64_t floor);

struct merge {
    struct window window;
    int64_t floor;
    size_t wanted;
    size_t count;
    int64_t ids[MERGE_MAX]; /* newest first, all inside the window and above the floor */
};

void merge_init(struct merge *merge, const struct window *window, size_t wanted);
void merge_add(struct merge *merge, const struct id_list *list);

/* The two halves of merge_add(), for a source whose ids are in several sorted arrays. */
void merge_raise_floor(struct merge *merge, int64_t floor);
void merge_add_sorted(struct merge *merge, const struct numbers *sorted, int64_t above);

/* Adds a source's newest ids, which are all that it has unless there are `depth` of them. */
void merge_add_newest(struct merge *merge, const struct numbers *sorted, size_t depth);

/* Replaces `list` with the merged ids, in rising order, and the floor that they vouch for. */
void merge_to_list(const struct merge *merge, struct id_list *list);

/* What is left of the window once the first `examined` ids have been dealt with. */
struct window merge_rest(const struct merge *merge, size_t examined);
