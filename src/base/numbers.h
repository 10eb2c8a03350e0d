/* A growing array of 64-bit numbers, such as post ids or users. Zero is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct numbers {
    int64_t *items;
    size_t count;
    size_t capacity;
};

void numbers_add(struct numbers *numbers, int64_t value);

/* Adds each whole big-endian number in `size` bytes. */
void numbers_add_packed(struct numbers *numbers, const void *bytes, size_t size);

/* Sorts in rising order and drops repeats. */
void numbers_sort(struct numbers *numbers);

/* For sorted numbers: how many are below `value`, and whether it is among them. */
size_t numbers_rank(const struct numbers *sorted, int64_t value);
bool numbers_contain(const struct numbers *sorted, int64_t value);

/* Whether any number is in both. */
bool numbers_intersect(const struct numbers *sorted, const struct numbers *also_sorted);

/* Adds `value` to sorted numbers, in its place. False if it was there already. */
bool numbers_insert(struct numbers *sorted, int64_t value);

/* Copies them to `*storage`, and moves that on. The result borrows from there, and cannot grow. */
struct numbers numbers_copy_into(const struct numbers *numbers, int64_t **storage);

/* Removes the first `count`, and gives back memory that is no longer needed. */
void numbers_drop_first(struct numbers *numbers, size_t count);

/* Likewise removes those up to and including `last`. */
void numbers_drop_through(struct numbers *sorted, int64_t last);

void numbers_fini(struct numbers *numbers);
