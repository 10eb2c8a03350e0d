/* Turns ids into what one viewer may see of them. Every post that is read comes through here. */
#pragma once

#include "feed/feed.h"
#include "service/read/people.h"
#include "service/read/visible_posts.h"

/* It starts as zero, but for the first three and `hydration.eager`, and can be used again. */
struct visibility_filter {
    struct viewer viewer;
    const struct feed *feed; /* NULL, or the one that the posts must also be in */
    bool asks_if_public;
    bool mutes_quoted; /* mutes hide what a post quotes, wherever the post is; needs the follows */
    struct hydration hydration;

    struct steps steps;
    struct service *service;
    const int64_t *ids;
    size_t count;
    bool is_simple[PAGE_LIMIT_MAX]; /* in a home feed, by a followee, and with no links */
    struct error failure;
    int64_t now_ms;
    struct filter_facts *facts;
    done_fn *done;
    void *context;
};

/* As hydrate(). After a failure, what could not be checked is left out. */
void filter_visible(struct service *service, struct visibility_filter *filter, const int64_t *ids,
                    size_t count, done_fn *done, void *context);

/* The post or tombstone, whoever may see it, or NULL. */
static inline const struct rendered_post *filter_stored_post(const struct visibility_filter *filter,
                                                             size_t index)
{
    return filter->hydration.posts[index];
}

/* The rule that decides on a post, or on the original of a plain repost that no rule hides. */
struct decision {
    enum verdict verdict;
    bool on_original;
};

struct decision filter_decide(const struct visibility_filter *filter, size_t index);

/* These are for a post that is stored. The first, which goes by what a plain repost stands for,
 * needs `asks_if_public`. The second goes by that one post's policy. */
bool filter_is_public(const struct visibility_filter *filter, size_t index);
bool filter_may_reply(const struct visibility_filter *filter, size_t index);

/* Whether it replies to someone other than its author, the viewer and those whom they follow. */
bool filter_is_outside_reply(const struct visibility_filter *filter, size_t index);

/* Whether it cannot have been in the viewer's feed, so that they need not hear of its changes. */
bool filter_is_foreign(const struct visibility_filter *filter, size_t index);

/* False if the viewer may not see it. Otherwise it is handed over, and no longer stored. */
bool filter_take_visible(struct visibility_filter *filter, size_t index,
                         struct visible_post *visible);

void filter_fini(struct visibility_filter *filter);
