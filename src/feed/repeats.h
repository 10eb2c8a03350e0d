/* Keeps a popular post from filling a feed: a plain repost is left out if its original, itself or
 * reposted, is among the last posts that the reader was given. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    REPEAT_WINDOW = 100
};

/* Zero is a reader who has been given nothing. */
struct given_posts {
    size_t count;
    int64_t originals[REPEAT_WINDOW]; /* a ring; 0 for a post that nothing can repeat */
};

static inline void given_posts_add(struct given_posts *given, int64_t original)
{
    given->originals[given->count++ % REPEAT_WINDOW] = original;
}

/* An age of 0 is the last. */
static inline int64_t given_posts_at(const struct given_posts *given, size_t age)
{
    return given->originals[(given->count + REPEAT_WINDOW - 1 - age) % REPEAT_WINDOW];
}

static inline bool given_posts_have(const struct given_posts *given, int64_t original)
{
    for (size_t i = 0; i < REPEAT_WINDOW; i++)
        if (given->originals[i] == original)
            return true;
    return false;
}
