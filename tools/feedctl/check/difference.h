/* Compares the ids that a feed has served with those that it should have. It does no I/O. */
#pragma once

#include "base/numbers.h"

enum fault {
    FAULT_MISSING,
    FAULT_EXTRA,
    FAULT_MISPLACED, /* repeated, or out of order */
    FAULT_KINDS,
};

/* Sorted ids, by what is wrong with them. Zero is no difference. */
struct difference {
    struct numbers posts[FAULT_KINDS];
};

/*
 * Adds what differs between `served`, in the order of its pages, and `expected`, which is sorted.
 * A list of `depth` ids or more may have been cut, so nothing below its end is compared.
 */
void difference_find(struct difference *difference, const struct numbers *served,
                     const struct numbers *expected, size_t depth);

/* Keeps only what `other` has too. */
void difference_intersect(struct difference *difference, const struct difference *other);

bool difference_is_empty(const struct difference *difference);
void difference_fini(struct difference *difference);
