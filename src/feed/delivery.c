#include "feed/delivery.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"

enum {
    FETCH_AHEAD = 8,
    SKETCH_BITS = 1 << 22, /* several times the followers of a round, so that few share a bit */
};

/* What a round has for one user. */
struct recipient {
    uint32_t size; /* of all their ids */
    uint32_t next; /* where the plan takes their next id, once they have ids of their own there */
};

static uint32_t ids_size(const struct author_batch *batch)
{
    return (uint32_t)(batch->posts.count * sizeof(int64_t));
}

/* Returns the recipient of each follower of each batch, in their order. They are in `pool`. */
static struct recipient **find_recipients(const struct author_batch *batches, size_t count,
                                          size_t total, struct recipient *pool)
{
    struct recipient **recipients = mem_new_array(total, sizeof(struct recipient *));
    struct recipient **next = recipients;
    struct map by_user = {0};
    for (const struct author_batch *batch = batches; batch < batches + count; batch++) {
        for (size_t i = 0; i < batch->followers.count; i++) {
            if (i + FETCH_AHEAD < batch->followers.count)
                map_prefetch(&by_user, batch->followers.items[i + FETCH_AHEAD]);
            struct recipient *recipient = map_get(&by_user, batch->followers.items[i]);
            if (recipient == NULL) {
                recipient = pool++;
                map_set(&by_user, batch->followers.items[i], recipient);
            }
            recipient->size += ids_size(batch);
            *next++ = recipient;
        }
    }
    map_fini(&by_user);
    return recipients;
}

/* A user in several batches has ids of their own in the plan, which this adds `part` to. */
static void add_to_combined(struct delivery_plan *plan, struct recipient *recipient,
                            struct delivery part)
{
    struct buf *ids = &plan->ids;
    if (recipient->next == 0) {
        recipient->next = (uint32_t)ids->size;
        plan->deliveries[plan->count++] =
            (struct delivery){part.user, recipient->next, recipient->size};
        buf_reserve(ids, recipient->size);
        ids->size += recipient->size;
    }
    /* Most parts are one id, which a call of memcpy() would take longer over. */
    for (size_t at = 0; at < part.size; at += sizeof(int64_t))
        memcpy(ids->data + recipient->next + at, ids->data + part.offset + at, sizeof(int64_t));
    recipient->next += part.size;
}

static void add_batch(struct delivery_plan *plan, const struct author_batch *batch,
                      struct recipient *const *recipients)
{
    struct delivery part = {.offset = (uint32_t)plan->ids.size, .size = ids_size(batch)};
    for (size_t i = 0; i < batch->posts.count; i++)
        buf_add_be64(&plan->ids, batch->posts.items[i]);
    for (size_t i = 0; i < batch->followers.count; i++) {
        part.user = batch->followers.items[i];
        if (recipients[i]->size == part.size)
            plan->deliveries[plan->count++] = part;
    }
    for (size_t i = 0; i < batch->followers.count; i++) {
        part.user = batch->followers.items[i];
        if (recipients[i]->size > part.size)
            add_to_combined(plan, recipients[i], part);
    }
}

void delivery_plan_init(struct delivery_plan *plan, const struct author_batch *batches,
                        size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += batches[i].followers.count;
    *plan = (struct delivery_plan){.deliveries = mem_new_array(total, sizeof *plan->deliveries)};
    struct recipient *pool = mem_new_array(total, sizeof *pool);
    struct recipient **recipients = find_recipients(batches, count, total, pool);
    for (size_t i = 0, first = 0; i < count; first += batches[i++].followers.count)
        add_batch(plan, &batches[i], recipients + first);
    free(recipients);
    free(pool);
}

void delivery_plan_fini(struct delivery_plan *plan)
{
    free(plan->deliveries);
    buf_fini(&plan->ids);
    *plan = (struct delivery_plan){0};
}

size_t delivery_estimate_writes(const struct author_batch *batches, size_t count)
{
    uint8_t *seen = mem_new(SKETCH_BITS / 8);
    size_t writes = 0;
    for (const struct author_batch *batch = batches; batch < batches + count; batch++) {
        for (size_t i = 0; i < batch->followers.count; i++) {
            uint64_t bit = (uint64_t)batch->followers.items[i] % SKETCH_BITS;
            writes += (seen[bit / 8] >> bit % 8 & 1) == 0;
            seen[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
    }
    free(seen);
    return writes;
}
