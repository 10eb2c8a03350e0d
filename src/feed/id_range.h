/* A stretch of one feed that was read from the author index, and how such stretches join up. */
#pragma once

#include "feed/merge.h"

/* It has every post above `floor`, up to and including `top`. Its ids are sorted. */
struct id_range {
    int64_t floor;
    int64_t top;
    struct numbers ids;
};

/* Whether a walk through the window can begin in the range. */
bool id_range_starts(const struct id_range *range, const struct window *window);

/* Whether the two leave no gap between them. */
bool id_ranges_touch(const struct id_range *a, const struct id_range *b);

/* For two that touch. `ids` has room for the ids of both, and the result borrows it. */
struct id_range id_ranges_join(const struct id_range *a, const struct id_range *b, int64_t *ids);
