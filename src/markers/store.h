/* A user's marker, in their shard. */
#pragma once

#include "store/data/outcome.h"
#include "store/pg/store.h"
#include "store/schema/schema.h"

enum {
    READER_MARKER = -1, /* its key in the reader's state */
};

extern const struct schema markers_schema;

/* `last_read` stays as it is for a user who has no marker. */
void markers_load(struct store *store, int64_t user, int64_t *last_read, done_fn *done,
                  void *context);

/* Only forward. The outcome is WRITE_OVER_LIMIT for an id in the future. It may be NULL. */
void markers_move(struct store *store, int64_t user, int64_t last_read, enum write_outcome *outcome,
                  done_fn *done, void *context);
