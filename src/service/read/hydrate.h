/* Turns ids into posts: from the process's cache, and the rest by one query to each server. */
#pragma once

#include "service/context/rendered_post.h"
#include "service/context/service.h"

/* It starts as zero, and can be used again. */
struct hydration {
    bool eager; /* as in a lookup */
    struct cache_lookup lookup;
    void *posts[PAGE_LIMIT_MAX];
};

/*
 * `ids` must live until `done`. A post stays NULL if its body is not written yet, or if its server
 * failed; the other servers' posts are there even then, with partial counts.
 */
void hydrate(struct service *service, struct hydration *hydration, const int64_t *ids, size_t count,
             done_fn *done, void *context);

/* Hands a post over to the caller. */
struct rendered_post *hydration_take(struct hydration *hydration, size_t index);

/* Releases the posts that were not taken. */
void hydration_fini(struct hydration *hydration);
