/* Work on shards that starts again, under the new map, if some of them have moved. */
#pragma once

#include "base/join.h"
#include "store/pg/store.h"

/* The owner sets the first four, and keeps it alive until `done`. */
struct routed {
    struct store *store;
    /* Discards what an earlier attempt has read, and starts each query with join_add(&queries). */
    lio_fn *attempt;
    done_fn *done;
    void *context; /* for both */

    int64_t map_version;
    struct join queries;
};

void routed_start(struct routed *routed);

/* store_call() on a user's server, wherever that is. */
void routed_call(struct store *store, int64_t user, const struct statement *statement,
                 struct lio_pg_params *params, void *result, done_fn *done, void *context);

/* A write to every server, which takes the server's shards and then `number`. A move fails it. */
void routed_write_everywhere(struct store *store, const struct statement *statement, int64_t number,
                             void *result, done_fn *done, void *context);
