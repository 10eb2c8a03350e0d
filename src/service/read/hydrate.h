/* Turns ids into posts: from the process's cache, and the rest by one query to each server.
 * Posts that have counts take a second. */
#pragma once

#include "feed/post.h"
#include "service/context/service.h"

/* A post as clients get it, or a tombstone. Release it with cached_release(). */
struct rendered_post {
    struct cached cached;
    int64_t id;
    int64_t author;
    bool deleted;
    bool hidden;
    bool counted;
    bool plain; /* a repost that is no quote */
    int64_t reply_to;
    int64_t repost_of;
    struct counts counts;
    size_t size;
    char json[];
};

struct rendered_post *rendered_post_new(const struct post *post);

/* It starts as zero, and can be used again. */
struct hydration {
    bool eager; /* as in a lookup */
    struct cache_lookup lookup;
    void *posts[PAGE_LIMIT_MAX];
};

/*
 * `ids` must live until `done`. A post stays NULL if its body is not written yet, or if its server
 * failed; the other servers' posts are there even then.
 */
void hydrate(struct service *service, struct hydration *hydration, const int64_t *ids, size_t count,
             done_fn *done, void *context);

/* Hands a post over to the caller. */
struct rendered_post *hydration_take(struct hydration *hydration, size_t index);

/* Releases the posts that were not taken. */
void hydration_fini(struct hydration *hydration);
