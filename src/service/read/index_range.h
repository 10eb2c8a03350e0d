/*
 * What this process has read of one feed from the indexes, below the ids that it has in a timeline
 * or in memory. That of a home feed or a list is cached under the timeline's build id, like the
 * follow set that it was read for. Readers share that of any other feed.
 *
 * It ends at or below the settled point of its reading, so no post can join it later. One that is
 * deleted or hidden is dropped when a page loads it, as a timeline's is.
 */
#pragma once

#include "feed/id_range.h"
#include "service/context/service.h"

/* Release it with cached_release(). */
struct cached_range {
    struct cached cached;
    struct id_range range;
    int64_t storage[];
};

/* `key` stands for the feed, and for all that could void the range. NULL if there is none. */
struct cached_range *index_range_find(struct process *process, int64_t key);

/* Adds `list`, which the index gave for `window` after `view` was taken. */
void index_range_add(struct process *process, int64_t key, const struct view_state *view,
                     const struct window *window, const struct id_list *list);
