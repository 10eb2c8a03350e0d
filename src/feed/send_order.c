#include "feed/send_order.h"

#include <stdlib.h>

#include "feed/id.h"

void send_order_add(struct send_order *order, struct placed_post post)
{
    buf_add(&order->posts, &post, sizeof post);
}

static int last_first(const void *left, const void *right)
{
    int64_t a = ((const struct placed_post *)left)->place;
    int64_t b = ((const struct placed_post *)right)->place;
    return (a < b) - (a > b);
}

void send_order_sort(struct send_order *order)
{
    if (order->posts.size > 0)
        qsort(order->posts.data, send_order_count(order), sizeof(struct placed_post), last_first);
}

struct placed_post send_order_at(const struct send_order *order, size_t index)
{
    const struct placed_post *posts = (const void *)order->posts.data;
    size_t count = send_order_count(order);
    return index < count ? posts[count - 1 - index] : (struct placed_post){ID_MAX, 0};
}

void send_order_drop_first(struct send_order *order, size_t count)
{
    order->posts.size -= count * sizeof(struct placed_post);
    if (order->posts.size == 0)
        send_order_fini(order);
}

void send_order_fini(struct send_order *order)
{
    buf_fini(&order->posts);
}
