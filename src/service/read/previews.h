/*
 * The latest replies and likers of posts. They are cached, and dropped whenever the post's counts
 * change, so they are as fresh as those.
 */
#pragma once

#include "service/context/service.h"

enum {
    PREVIEW_REPLIES = 2,
    PREVIEW_LIKERS = 3,
    PREVIEW_CANDIDATES = 10, /* of each, since a viewer may not see some */
};

/* Newest first. */
struct preview {
    struct cached cached;
    size_t reply_count;
    size_t liker_count;
    int64_t replies[PREVIEW_CANDIDATES];
    int64_t likers[PREVIEW_CANDIDATES];
};

/* It starts as zero. The caller adds up to a page of posts, loads, and ends with previews_fini().
 */
struct previews {
    size_t count;
    int64_t keys[PAGE_LIMIT_MAX];
    void *items[PAGE_LIMIT_MAX];
    struct cache_lookup lookup;
};

static inline void previews_add(struct previews *previews, int64_t post)
{
    previews->keys[previews->count++] = key_of_preview(post);
}

/* With all in the cache, `done` runs within the call. */
void previews_load(struct service *service, struct previews *previews, done_fn *done,
                   void *context);

void previews_fini(struct previews *previews);
