/* Plans a round of fan-out, so that all the posts bound for one timeline share a write. */
#pragma once

#include "base/buf.h"
#include "base/numbers.h"

/* One or more posts of one author, and some of that author's followers. */
struct author_batch {
    struct numbers posts;
    struct numbers followers;
};

/* One write: the packed ids at `offset` in the plan, for one user's timeline. */
struct delivery {
    int64_t user;
    uint32_t offset;
    uint32_t size;
};

/* Deliveries of the same ids stand together. */
struct delivery_plan {
    struct delivery *deliveries;
    size_t count;
    struct buf ids;
};

void delivery_plan_init(struct delivery_plan *plan, const struct author_batch *batches,
                        size_t count);
void delivery_plan_fini(struct delivery_plan *plan);

/* About the count of their plan, at a small part of its cost. */
size_t delivery_estimate_writes(const struct author_batch *batches, size_t count);

/* An author with this many followers or more is pulled. */
static inline bool delivery_is_pull(int64_t followers, int64_t threshold)
{
    return followers >= threshold;
}
