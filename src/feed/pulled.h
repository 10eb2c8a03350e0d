/*
 * Recent pulled posts, by author. It holds every pulled post above its floor, of all authors at
 * once, so an author who is not in it has none, and no reader ever waits for an author's list. A
 * topic or a group counts as an author, all of whose posts are pulled.
 */
#pragma once

#include "base/map.h"
#include "feed/merge.h"

/* Zero, with a capacity, is an empty index. */
struct pulled_index {
    size_t capacity; /* beyond this many posts the oldest go, and the floor rises */
    size_t count;
    int64_t floor;
    struct map authors; /* to sorted struct numbers */
};

/* How many posts fit in the index's eighth of cache.size. */
size_t pulled_capacity_for(int64_t cache_size);

/* At most. */
size_t pulled_bytes(const struct pulled_index *index);

void pulled_add(struct pulled_index *index, int64_t author, int64_t id);
void pulled_raise_floor(struct pulled_index *index, int64_t floor);

/*
 * Adds what `authors` have had pulled since a timeline was built. The timeline has their posts up
 * to `built` itself, so the index's floor matters only if it is higher than that.
 */
void pulled_merge(const struct pulled_index *index, struct merge *merge,
                  const struct numbers *authors, int64_t built);

void pulled_fini(struct pulled_index *index);
