/* Single posts, as far as an actor may see them. */
#pragma once

#include "service/hydrate.h"

/*
 * Sets posts[i] to the post or tombstone of ids[i], for the caller to release. It stays NULL if
 * there is none, or the actor may not see it. There are at most PAGE_LIMIT_MAX.
 */
void read_posts(struct service *service, const struct actor *actor, const int64_t *ids,
                size_t count, struct rendered_post **posts, done_fn *done, void *context);

/* A post is named by its id, or by its author and the app's key. */
struct post_name {
    int64_t id;
    int64_t author;
    char key[POST_KEY_MAX + 1]; /* empty if it is named by id */
};

/* The same for one post, except that finding neither it nor its tombstone is an error. */
void read_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct rendered_post **post, done_fn *done, void *context);

const struct error *no_such_post(void);
