/* Turns ids into what one viewer may see of them. Every post that is read comes through here. */
#pragma once

#include "base/steps.h"
#include "feed/visibility.h"
#include "service/read/follow_set.h"
#include "service/read/visible_posts.h"

struct viewer {
    bool is_app;
    int64_t user;
    enum place place;
    const struct follow_set *follows; /* in their home feed */
};

static inline struct viewer viewer_of(const struct actor *actor)
{
    return (struct viewer){.is_app = actor->is_app, .user = actor->user.number};
}

/* It starts as zero, but for the viewer and `hydration.eager`, and can be used again. */
struct visibility_filter {
    struct viewer viewer;
    struct hydration hydration;

    struct steps steps;
    struct service *service;
    const int64_t *ids;
    size_t count;
    struct error failure;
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

/* False if the viewer may not see it. Otherwise it is handed over, and no longer stored. */
bool filter_take_visible(struct visibility_filter *filter, size_t index,
                         struct visible_post *visible);

void filter_fini(struct visibility_filter *filter);
