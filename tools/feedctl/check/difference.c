#include "feedctl/check/difference.h"

#include <sys/param.h>

/* Adds the ids of `from`, from `lowest` on, that `other` lacks. All three are sorted. */
static void add_absent(struct numbers *absent, const struct numbers *from,
                       const struct numbers *other, int64_t lowest)
{
    for (size_t i = numbers_rank(from, lowest); i < from->count; i++)
        if (!numbers_contain(other, from->items[i]))
            numbers_add(absent, from->items[i]);
}

void difference_find(struct difference *difference, const struct numbers *served,
                     const struct numbers *expected, size_t depth)
{
    struct numbers sorted = {0};
    for (size_t i = 0; i < served->count; i++) {
        numbers_add(&sorted, served->items[i]);
        if (i > 0 && served->items[i] >= served->items[i - 1])
            numbers_add(&difference->posts[FAULT_MISPLACED], served->items[i]);
    }
    numbers_sort(&sorted);

    int64_t lowest = MAX(served->count >= depth ? sorted.items[0] : 0,
                         expected->count >= depth ? expected->items[0] : 0);
    add_absent(&difference->posts[FAULT_MISSING], expected, &sorted, lowest);
    add_absent(&difference->posts[FAULT_EXTRA], &sorted, expected, lowest);
    for (int fault = 0; fault < FAULT_KINDS; fault++)
        numbers_sort(&difference->posts[fault]);
    numbers_fini(&sorted);
}

void difference_intersect(struct difference *difference, const struct difference *other)
{
    for (int fault = 0; fault < FAULT_KINDS; fault++) {
        struct numbers *posts = &difference->posts[fault];
        size_t kept = 0;
        for (size_t i = 0; i < posts->count; i++)
            if (numbers_contain(&other->posts[fault], posts->items[i]))
                posts->items[kept++] = posts->items[i];
        posts->count = kept;
    }
}

bool difference_is_empty(const struct difference *difference)
{
    for (int fault = 0; fault < FAULT_KINDS; fault++)
        if (difference->posts[fault].count > 0)
            return false;
    return true;
}

void difference_fini(struct difference *difference)
{
    for (int fault = 0; fault < FAULT_KINDS; fault++)
        numbers_fini(&difference->posts[fault]);
}
