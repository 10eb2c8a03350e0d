/*
 * The posts that a stream has found and not yet sent, in the order in which it must send them. A
 * post's place is its id, or if it was held, the id of its release. A client resumes from a place.
 */
#pragma once

#include "base/buf.h"

struct placed_post {
    int64_t place;
    int64_t id;
};

/* Zero is an empty one. */
struct send_order {
    struct buf posts; /* the first to be sent comes last */
};

/* The functions below hold again only after send_order_sort(). */
void send_order_add(struct send_order *order, struct placed_post post);
void send_order_sort(struct send_order *order);

static inline size_t send_order_count(const struct send_order *order)
{
    return order->posts.size / sizeof(struct placed_post);
}

/* Past the end, a place that is above all ids. */
struct placed_post send_order_at(const struct send_order *order, size_t index);

void send_order_drop_first(struct send_order *order, size_t count);
void send_order_fini(struct send_order *order);
