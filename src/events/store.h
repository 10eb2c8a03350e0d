/* The log of events. schema.sql says how it is kept. */
#pragma once

#include "store/pg/store.h"
#include "store/schema/schema.h"

enum {
    EVENTS_IN_A_SWEEP = 2000,
};

extern const struct schema events_schema;

/* What does not apply is 0 or NULL. */
struct event {
    int64_t id;
    int64_t kind;
    int64_t actor;
    int64_t other;
    int64_t post;
    char *details;
};

/* It starts as zero, and owns its events. */
struct event_rows {
    struct event *items;
    size_t count;
};

/* Up to `limit` from each server, of those above `after` and up to `through`, in no order. */
void events_list(struct store *store, int64_t after, int64_t through, size_t limit,
                 struct event_rows *rows, done_fn *done, void *context);
void event_rows_fini(void *rows);

/* Events up to the floor may have been removed. */
void events_read_floor(struct store *store, int64_t *floor, done_fn *done, void *context);

struct expired_batch {
    int64_t last; /* 0 if it is empty */
    bool is_full;
};

/* The three steps of a sweep. */
void events_find_expired(struct store *store, int node, int64_t keep_ms,
                         struct expired_batch *batch, done_fn *done, void *context);
void events_raise_floor(struct store *store, int64_t wanted, bool spares_undelivered,
                        int64_t *floor, done_fn *done, void *context);
void events_remove(struct store *store, int node, int64_t through, done_fn *done, void *context);

/* Takes a user out of some events. It sets `*had_any`, or leaves it. */
void events_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                        void *context);
