#include "feed/id_range.h"

#include <sys/param.h>

bool id_range_starts(const struct id_range *range, const struct window *window)
{
    return window->before - 1 <= range->top && window_reaches_above(window, range->floor);
}

bool id_ranges_touch(const struct id_range *a, const struct id_range *b)
{
    return a->floor <= b->top && b->floor <= a->top;
}

/* Where they overlap, the first may have posts that are deleted by now. The second decides. */
struct id_range id_ranges_join(const struct id_range *a, const struct id_range *b, int64_t *ids)
{
    size_t count = 0;
    for (size_t i = 0; i < a->ids.count && a->ids.items[i] <= b->floor; i++)
        ids[count++] = a->ids.items[i];
    for (size_t i = 0; i < b->ids.count && b->ids.items[i] <= b->top; i++)
        ids[count++] = b->ids.items[i];
    for (size_t i = 0; i < a->ids.count; i++)
        if (a->ids.items[i] > b->top)
            ids[count++] = a->ids.items[i];
    return (struct id_range){
        MIN(a->floor, b->floor), MAX(a->top, b->top), {.items = ids, .count = count}};
}
