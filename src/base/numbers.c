#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"

static void reserve(struct numbers *numbers, size_t more)
{
    size_t needed = numbers->count + more;
    if (needed <= numbers->capacity)
        return;
    numbers->capacity = needed > 2 * numbers->capacity ? needed : 2 * numbers->capacity;
    numbers->items = mem_resize(numbers->items, numbers->capacity, sizeof *numbers->items);
}

void numbers_add(struct numbers *numbers, int64_t value)
{
    reserve(numbers, 1);
    numbers->items[numbers->count++] = value;
}

void numbers_add_packed(struct numbers *numbers, const void *bytes, size_t size)
{
    size_t count = size / sizeof(int64_t);
    reserve(numbers, count);
    for (size_t i = 0, first = numbers->count; i < count; i++)
        numbers->items[first + i] = be64_load((const char *)bytes + i * sizeof(int64_t));
    numbers->count += count;
}

static int compare(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void numbers_sort(struct numbers *numbers)
{
    if (numbers->count == 0)
        return;
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare);
    size_t kept = 1;
    for (size_t i = 1; i < numbers->count; i++)
        if (numbers->items[i] != numbers->items[kept - 1])
            numbers->items[kept++] = numbers->items[i];
    numbers->count = kept;
}

/* The loop has no branch that depends on the values, since none could be predicted. */
size_t numbers_rank(const struct numbers *sorted, int64_t value)
{
    if (sorted->count == 0)
        return 0;
    size_t low = 0;
    for (size_t left = sorted->count; left > 1; left -= left / 2)
        low += sorted->items[low + left / 2 - 1] < value ? left / 2 : 0;
    return low + (sorted->items[low] < value);
}

bool numbers_contain(const struct numbers *sorted, int64_t value)
{
    size_t rank = numbers_rank(sorted, value);
    return rank < sorted->count && sorted->items[rank] == value;
}

bool numbers_intersect(const struct numbers *sorted, const struct numbers *also_sorted)
{
    if (sorted->count > also_sorted->count)
        return numbers_intersect(also_sorted, sorted);
    for (size_t i = 0; i < sorted->count; i++)
        if (numbers_contain(also_sorted, sorted->items[i]))
            return true;
    return false;
}

bool numbers_insert(struct numbers *sorted, int64_t value)
{
    size_t rank = numbers_rank(sorted, value);
    if (rank < sorted->count && sorted->items[rank] == value)
        return false;
    reserve(sorted, 1);
    memmove(sorted->items + rank + 1, sorted->items + rank, (sorted->count - rank) * sizeof value);
    sorted->items[rank] = value;
    sorted->count++;
    return true;
}

struct numbers numbers_copy_into(const struct numbers *numbers, int64_t **storage)
{
    struct numbers copy = {.items = *storage, .count = numbers->count};
    for (size_t i = 0; i < numbers->count; i++)
        *(*storage)++ = numbers->items[i];
    return copy;
}

void numbers_drop_first(struct numbers *numbers, size_t count)
{
    if (count == 0)
        return;
    numbers->count -= count;
    memmove(numbers->items, numbers->items + count, numbers->count * sizeof *numbers->items);
    numbers->items = mem_resize(numbers->items, numbers->count, sizeof *numbers->items);
    numbers->capacity = numbers->count;
}

void numbers_drop_through(struct numbers *sorted, int64_t last)
{
    numbers_drop_first(sorted, numbers_rank(sorted, last) + numbers_contain(sorted, last));
}

void numbers_fini(struct numbers *numbers)
{
    free(numbers->items);
    *numbers = (struct numbers){0};
}
