/* Single posts, as far as an actor may see them. */
#pragma once

#include "service/read/filter_visible.h"

/* Adds those of up to PAGE_LIMIT_MAX posts that are visible to `posts`. */
void read_posts(struct service *service, const struct actor *actor, const int64_t *ids,
                size_t count, struct visible_posts *posts, done_fn *done, void *context);

/* The same for one post, except that it is an error if that is not visible. */
void read_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct visible_posts *posts, done_fn *done, void *context);

/* For operations on a post. It starts as zero, and the caller ends with post_lookup_fini(). */
struct post_lookup {
    struct rendered_post *stored; /* the post or its tombstone */
    struct visible_post visible;  /* zero if the actor may not see it */

    int64_t id;
    struct visibility_filter filter;
    done_fn *done;
    void *context;
};

/* It is an error if nothing is stored. */
void find_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct post_lookup *lookup, done_fn *done, void *context);

/* The id that likes and replies go to, whether or not the post is visible. */
static inline int64_t post_lookup_subject(const struct post_lookup *lookup)
{
    return lookup->stored->plain ? lookup->stored->links->repost_of : lookup->id;
}

/* `error` from find_post(), or one for a post that is not visible. */
const struct error *post_lookup_check_visible(const struct post_lookup *lookup,
                                              const struct error *error);
void post_lookup_fini(struct post_lookup *lookup);

const struct error *no_such_post(void);
