#include "feed/merge.h"

#include <assert.h>
#include <string.h>

#include "feed/id.h"

bool window_reaches_above(const struct window *window, int64_t floor)
{
    return window->before - 1 > floor;
}

bool window_is_empty(const struct window *window)
{
    return !window_reaches_above(window, window->after);
}

void merge_init(struct merge *merge, const struct window *window, size_t wanted)
{
    assert(wanted > 0 && wanted <= MERGE_MAX);
    merge->window = *window;
    merge->floor = window->after;
    merge->wanted = wanted;
    merge->count = 0;
}

void merge_raise_floor(struct merge *merge, int64_t floor)
{
    if (floor > merge->floor)
        merge->floor = floor;
    while (merge->count > 0 && merge->ids[merge->count - 1] <= floor)
        merge->count--;
}

/* An id must be above this to be worth a place. */
static int64_t bar(const struct merge *merge)
{
    return merge->count == merge->wanted ? merge->ids[merge->count - 1] : merge->floor;
}

static void insert(struct merge *merge, int64_t id)
{
    if (merge->window.polling && id_is_imported(id))
        return;
    size_t at = merge->count;
    while (at > 0 && merge->ids[at - 1] < id)
        at--;
    if (at > 0 && merge->ids[at - 1] == id)
        return;
    if (merge->count < merge->wanted)
        merge->count++;
    if (at < merge->count - 1)
        memmove(merge->ids + at + 1, merge->ids + at, (merge->count - 1 - at) * sizeof id);
    merge->ids[at] = id;
}

void merge_add(struct merge *merge, const struct id_list *list)
{
    merge_raise_floor(merge, list->floor);
    const int64_t *ids = list->ids.items;
    int64_t above = bar(merge);
    /* Lists are nearly in rising order, so from the end most ids are too low. */
    for (size_t i = list->ids.count; i-- > 0;) {
        if (ids[i] <= above || ids[i] >= merge->window.before)
            continue;
        insert(merge, ids[i]);
        above = bar(merge);
    }
}

void merge_add_sorted(struct merge *merge, const struct numbers *sorted, int64_t above)
{
    size_t end = sorted->count;
    if (end > 0 && sorted->items[end - 1] >= merge->window.before)
        end = numbers_rank(sorted, merge->window.before);
    for (; end > 0 && sorted->items[end - 1] > above && sorted->items[end - 1] > bar(merge); end--)
        insert(merge, sorted->items[end - 1]);
}

void merge_add_newest(struct merge *merge, const struct numbers *sorted, size_t depth)
{
    if (sorted->count >= depth)
        merge_raise_floor(merge, sorted->items[0]);
    merge_add_sorted(merge, sorted, 0);
}

void merge_to_list(const struct merge *merge, struct id_list *list)
{
    list->floor = bar(merge);
    list->ids.count = 0;
    for (size_t i = merge->count; i-- > 0;)
        if (merge->ids[i] > list->floor)
            numbers_add(&list->ids, merge->ids[i]);
}

struct window merge_rest(const struct merge *merge, size_t examined)
{
    struct window rest = merge->window;
    bool reached_floor = examined == merge->count && merge->count < merge->wanted;
    if (reached_floor && window_reaches_above(&rest, merge->floor))
        rest.before = merge->floor + 1;
    else if (examined > 0)
        rest.before = merge->ids[examined - 1];
    return rest;
}
