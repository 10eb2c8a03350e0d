/* Goes through a user's notices, latest first, and finds the groups that show. */
#pragma once

#include "notifications/filter_groups.h"
#include "notifications/store_groups.h"

/* A group that shows. It has only members who do. */
struct notification {
    struct group group;
    struct notice notice;     /* see group_current_notice() */
    struct visible_post post; /* it holds that, if the walk keeps posts */
};

/* The caller zeroes it, sets the first group of fields, and ends with group_walk_fini(). */
struct group_walk {
    struct service *service;
    struct recipient recipient;
    struct group_query query; /* each round lowers the top of its window */
    bool keeps_posts;

    struct buf found;     /* of struct notification, in no order; some lie outside the window */
    struct buf loaded;    /* each struct group that PostgreSQL has given, before the filter */
    bool is_for_follows;  /* some of those hold only for the recipient's present follow set */
    struct numbers known; /* the ids of those, sorted */
};

/* Takes the next notices of the window. */
void group_walk_advance(struct group_walk *walk, done_fn *done, void *context);

/* Takes the group with this id, if the recipient has one. */
void group_walk_visit(struct group_walk *walk, int64_t id, done_fn *done, void *context);

/*
 * Takes up to PAGE_LIMIT_MAX groups that an earlier walk has loaded. With all in the cache, `done`
 * runs within the call.
 */
void group_walk_replay(struct group_walk *walk, const struct group *groups, size_t count,
                       done_fn *done, void *context);

static inline size_t group_walk_count(const struct group_walk *walk)
{
    return walk->found.size / sizeof(struct notification);
}

static inline struct notification *group_walk_found(const struct group_walk *walk)
{
    return (void *)walk->found.data;
}

void group_walk_fini(struct group_walk *walk);
