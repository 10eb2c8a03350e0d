/* The steps of erasing a user. The user's row says that one is due, so a crash loses none. */
#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

/* Adds up to `limit` of a server's users whose next step is due, and holds them for 5 seconds. */
void erasure_claim(struct store *store, int node, size_t limit, struct numbers *users,
                   done_fn *done, void *context);

/* It starts as zero. */
struct remains {
    struct numbers posts;
    struct numbers related_users;
    int64_t clock; /* of the user's server, in the same snapshot */
};

/* Lists about `limit` of each. */
void erasure_list_remains(struct store *store, int64_t user, size_t limit, struct remains *remains,
                          done_fn *done, void *context);

/*
 * Deletes some of the user's likes, and of their rows in each table that has `erased_by`. If there
 * were none, and the parts' tasks are `finished`, it ends the erasure.
 */
void erasure_end_step(struct store *store, int64_t user, bool finished, done_fn *done,
                      void *context);
