/* Reads a user's groups, and the likes, follows and so on that are their members. */
#pragma once

#include "base/buf.h"
#include "feed/merge.h"
#include "notifications/group.h"
#include "store/pg/store.h"

struct group_query {
    int64_t recipient;
    struct window window; /* of the notices to list */
    struct window kept;   /* of the other notices that come with each one's group */
    size_t limit;
    const char *types; /* an array of SQL, or NULL for all */
};

/* It starts as zero. A group has its members only if it is single. */
struct listed_groups {
    struct buf groups; /* a struct group for each notice, latest first */
    int64_t lowest;    /* the position of the last */
};

void groups_list(struct store *store, const struct group_query *query, struct listed_groups *listed,
                 done_fn *done, void *context);

/* The same for one group. It takes only the recipient and `kept` from the query. */
void groups_load(struct store *store, const struct group_query *query, int64_t id,
                 struct listed_groups *listed, done_fn *done, void *context);

/* It starts as zero, and can be used again. */
struct member_rows {
    struct buf members;  /* of struct member, in no order */
    struct member floor; /* some that come after this one are missing; zero if none is */
    int64_t total;       /* see likers_probe() */
};

/* Lists up to `limit` from each server, from `first` on. It is not for a single group. */
void members_list(struct store *store, int64_t recipient, const struct group *group,
                  struct member first, size_t limit, struct member_rows *rows, done_fn *done,
                  void *context);

/* Sorts them, latest first, and gives the count of those down to the floor. */
size_t member_rows_sort(struct member_rows *rows);

/*
 * Lists those of `users`, who must live until `done`, who like a post, and sets the total to its
 * count.
 * Here a member is private if that count leaves them out.
 */
void likers_probe(struct store *store, const struct requester *requester, int64_t post,
                  const struct numbers *users, struct member_rows *rows, done_fn *done,
                  void *context);

/* It starts as zero, and owns its strings. */
struct app_row {
    int64_t id; /* 0 if there is none */
    int64_t actor;
    char *type_name;
    char *key;
    char *data;
};

/* The first of a user's notifications from the app whose id is `id` or higher. */
void app_row_load(struct store *store, int64_t recipient, int64_t id, struct app_row *row,
                  done_fn *done, void *context);
void app_row_fini(struct app_row *row);
