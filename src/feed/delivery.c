#include "feed/delivery.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"

/* What a round has for one user. */
struct recipient {
    size_t parcels;
    size_t size; /* of all their ids */
    struct delivery *delivery;
};

static uint32_t ids_size(const struct parcel *parcel)
{
    return (uint32_t)(parcel->posts.count * sizeof(int64_t));
}

/* Returns the recipient of each follower of each parcel, in their order. They are in `pool`. */
static struct recipient **find_recipients(const struct parcel *parcels, size_t count, size_t total,
                                          struct recipient *pool)
{
    struct recipient **recipients = mem_new_array(total, sizeof(struct recipient *));
    struct recipient **next = recipients;
    struct map by_user = {0};
    for (const struct parcel *parcel = parcels; parcel < parcels + count; parcel++) {
        for (size_t i = 0; i < parcel->followers.count; i++) {
            struct recipient *recipient = map_get(&by_user, parcel->followers.items[i]);
            if (recipient == NULL) {
                recipient = pool++;
                map_set(&by_user, parcel->followers.items[i], recipient);
            }
            recipient->parcels++;
            recipient->size += ids_size(parcel);
            *next++ = recipient;
        }
    }
    map_fini(&by_user);
    return recipients;
}

static struct delivery *add_delivery(struct delivery_plan *plan, struct delivery delivery)
{
    plan->deliveries[plan->count] = delivery;
    return &plan->deliveries[plan->count++];
}

/* A user in several parcels has ids of their own in the plan, which this adds `part` to. */
static void add_to_combined(struct delivery_plan *plan, struct recipient *recipient,
                            struct delivery part)
{
    struct buf *ids = &plan->ids;
    if (recipient->delivery == NULL) {
        recipient->delivery =
            add_delivery(plan, (struct delivery){part.user, (uint32_t)ids->size, 0});
        buf_reserve(ids, recipient->size);
        ids->size += recipient->size;
    }
    struct delivery *whole = recipient->delivery;
    memcpy(ids->data + whole->offset + whole->size, ids->data + part.offset, part.size);
    whole->size += part.size;
}

static void add_parcel(struct delivery_plan *plan, const struct parcel *parcel,
                       struct recipient *const *recipients)
{
    struct delivery part = {.offset = (uint32_t)plan->ids.size, .size = ids_size(parcel)};
    for (size_t i = 0; i < parcel->posts.count; i++)
        buf_add_be64(&plan->ids, parcel->posts.items[i]);
    for (size_t i = 0; i < parcel->followers.count; i++) {
        part.user = parcel->followers.items[i];
        if (recipients[i]->parcels == 1)
            add_delivery(plan, part);
    }
    for (size_t i = 0; i < parcel->followers.count; i++) {
        part.user = parcel->followers.items[i];
        if (recipients[i]->parcels > 1)
            add_to_combined(plan, recipients[i], part);
    }
}

void delivery_plan_init(struct delivery_plan *plan, const struct parcel *parcels, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += parcels[i].followers.count;
    *plan = (struct delivery_plan){.deliveries = mem_new_array(total, sizeof *plan->deliveries)};
    struct recipient *pool = mem_new_array(total, sizeof *pool);
    struct recipient **recipients = find_recipients(parcels, count, total, pool);
    for (size_t i = 0, first = 0; i < count; first += parcels[i++].followers.count)
        add_parcel(plan, &parcels[i], recipients + first);
    free(recipients);
    free(pool);
}

void delivery_plan_fini(struct delivery_plan *plan)
{
    free(plan->deliveries);
    buf_fini(&plan->ids);
    *plan = (struct delivery_plan){0};
}
