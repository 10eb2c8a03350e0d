/*
 * Whose posts belong in a user's feed, and whose must not show in it even as reposts. The cache
 * keeps this under the build id of the user's timeline. A change of relations deletes that
 * timeline, so the Redis read that finds the build id also proves that what is cached under it is
 * fresh.
 */
#pragma once

#include "feed/relation.h"
#include "service/context/service.h"
#include "store/data/users.h"

struct follow_set {
    struct cached cached;
    struct numbers authors; /* the reader, and the followees who are not muted; all are sorted */
    struct numbers muted_followees;
    struct numbers muted;
    struct numbers blocked;       /* or blocking */
    struct numbers sources;       /* their topics and groups */
    const char *muted_words;      /* as phrases_occur() takes them */
    char name[USER_NAME_MAX + 1]; /* empty for a user who has never written */
    int64_t storage[];
};

/* Empties `lists`. */
struct follow_set *follow_set_new(int64_t user, struct follow_lists *lists);

/* It does not tell who has blocked whom, nor who follows the reader. */
struct relation follow_set_relation(const struct follow_set *set, int64_t user);

static inline int64_t follow_set_key(int64_t user, int64_t build_id)
{
    return user ^ build_id;
}

/* It starts as zero. */
struct follow_set_load {
    void *result; /* a struct follow_set, for the caller to release */

    struct cache_lookup lookup;
    struct service *service;
    int64_t user;
    int64_t key;
    struct cache_fill *fill;
    struct follow_lists lists;
};

/* If the set is in the cache, `done` runs within the call. */
void follow_set_load(struct service *service, struct follow_set_load *load, int64_t user,
                     int64_t build_id, done_fn *done, void *context);

/*
 * Sets `*found`, for the caller to release, if the cache has a set that the user's timeline vouches
 * for. It never asks PostgreSQL, and never fails.
 */
void follow_set_find(struct service *service, int64_t user, struct follow_set **found,
                     done_fn *done, void *context);
