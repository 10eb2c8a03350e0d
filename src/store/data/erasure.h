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
 * Removes some likes and keys. With `settled`, which says that no outbox row is left from before
 * the last listing, it ends the erasure if that was all.
 */
void erasure_end_step(struct store *store, int64_t user, bool settled, done_fn *done,
                      void *context);
