#include "feed/delivery.h"

#include <stdlib.h>

#include "base/mem.h"

static int by_user(const void *left, const void *right)
{
    const struct delivery *a = left;
    const struct delivery *b = right;
    if (a->user != b->user)
        return a->user < b->user ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static int by_ids(const void *left, const void *right)
{
    const struct delivery *a = left;
    const struct delivery *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void add_parcel(struct delivery_plan *plan, const struct parcel *parcel)
{
    size_t offset = plan->ids.size;
    for (size_t i = 0; i < parcel->posts.count; i++)
        buf_add_be64(&plan->ids, parcel->posts.items[i]);
    for (size_t i = 0; i < parcel->followers.count; i++)
        plan->deliveries[plan->count++] = (struct delivery){
            .user = parcel->followers.items[i],
            .offset = (uint32_t)offset,
            .size = (uint32_t)(plan->ids.size - offset),
        };
}

/* Makes one delivery of several to the same user. */
static struct delivery combine(struct buf *ids, const struct delivery *parts, size_t count)
{
    struct delivery whole = {.user = parts[0].user, .offset = (uint32_t)ids->size};
    for (size_t i = 0; i < count; i++) {
        buf_reserve(ids, parts[i].size); /* first, since the source is in the same buffer */
        buf_add(ids, ids->data + parts[i].offset, parts[i].size);
        whole.size += parts[i].size;
    }
    return whole;
}

static void combine_by_user(struct delivery_plan *plan)
{
    struct delivery *all = plan->deliveries;
    qsort(all, plan->count, sizeof *all, by_user);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < plan->count; first = end) {
        while (end < plan->count && all[end].user == all[first].user)
            end++;
        all[kept++] = end - first > 1 ? combine(&plan->ids, all + first, end - first) : all[first];
    }
    plan->count = kept;
    qsort(all, plan->count, sizeof *all, by_ids);
}

void delivery_plan_init(struct delivery_plan *plan, const struct parcel *parcels, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += parcels[i].followers.count;
    *plan = (struct delivery_plan){.deliveries = mem_new_array(total, sizeof *plan->deliveries)};
    for (size_t i = 0; i < count; i++)
        add_parcel(plan, &parcels[i]);
    if (count > 1)
        combine_by_user(plan);
}

void delivery_plan_fini(struct delivery_plan *plan)
{
    free(plan->deliveries);
    buf_fini(&plan->ids);
    *plan = (struct delivery_plan){0};
}
