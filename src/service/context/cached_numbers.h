/* A set of numbers as a value of a cache. Release it with cached_release(). */
#pragma once

#include "base/numbers.h"
#include "cache/cache.h"

struct cached_numbers {
    struct cached cached;
    struct numbers numbers;
    int64_t storage[];
};

/* Sorts `numbers`, and copies them. */
static inline struct cached_numbers *cached_numbers_new(struct numbers *numbers)
{
    numbers_sort(numbers);
    struct cached_numbers *copy = cached_new(sizeof *copy + numbers->count * sizeof(int64_t));
    copy->numbers = (struct numbers){.items = copy->storage, .count = numbers->count};
    for (size_t i = 0; i < numbers->count; i++)
        copy->storage[i] = numbers->items[i];
    return copy;
}
