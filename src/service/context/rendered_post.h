/* A post as the process's cache holds it: rendered once, with its counts kept current in place. */
#pragma once

#include "cache/cache.h"
#include "feed/post.h"

/* Most posts have none of these, and share one copy. */
struct rendered_links {
    int64_t reply_to;
    int64_t repost_of;
    struct thread thread;
};

/* A post as clients get it, or a tombstone. Release it with cached_release(). */
struct rendered_post {
    struct cached cached;
    int64_t id;
    int64_t author;
    const struct rendered_links *links;
    int64_t map_version; /* under which the servers' shares were read */
    uint32_t size;
    uint16_t subtotal_count;
    bool deleted;
    bool hidden;
    bool plain;   /* a repost that is no quote */
    bool partial; /* its counts lack some server's share */
    char json[];  /* up to its counts, and so not closed; the subtotals and its links follow it */
};

/* The servers' shares of a post's counts. Zero is a post that has none. */
struct subtotals {
    const struct subtotal *items;
    size_t count;
    int64_t map_version;
    bool partial;
};

struct rendered_post *rendered_post_new(const struct post *post, struct subtotals subtotals);

/* The result borrows from the post. */
struct subtotals rendered_post_subtotals(const struct rendered_post *post);

struct counts rendered_post_counts(const struct rendered_post *post);

/* Gives a post in the cache one server's new share, which was summed under that map. */
void rendered_post_update(struct cache *posts, int64_t id, const struct subtotal *subtotal,
                          int64_t map_version);
