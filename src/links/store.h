#pragma once

#include "base/numbers.h"
#include "links/link.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

/* Beside enum write_outcome. */
enum {
    LINK_IS_UNKNOWN = 101,
    LINK_IS_TAKEN = 102,
    LINK_KEY_REUSED = 103,
};

/* Sets the first of `count` values of the counter, which nobody else gets. */
void codes_lease(struct store *store, int64_t count, int64_t *first, done_fn *done, void *context);

/* The counter's next value, plus `margin`. */
void counter_load(struct store *store, int64_t margin, int64_t *ceiling, done_fn *done,
                  void *context);

struct link_draft {
    struct user owner;
    struct link link; /* its `clicks_by_day` has days as numbers, or is NULL */
    struct code code;
    bool is_alias;
    bool is_import;
    int64_t retry_key; /* these two are hashes */
    int64_t fingerprint;
    int outcome;
};

/* Both set the outcome. The first also sets the link's id and, for a known key, its earlier code.
 */
void link_reserve(struct store *store, struct link_draft *draft, done_fn *done, void *context);
void link_create(struct store *store, struct link_draft *draft, done_fn *done, void *context);

/* Takes a link off its owner's list, or only frees its key. */
void link_unreserve(struct store *store, int64_t owner, int64_t id, bool only_key, done_fn *done,
                    void *context);

/* What is negative or NULL stays as it is. */
struct link_change {
    int64_t actor; /* 0 for the app */
    int64_t expires_ms;
    int64_t state;
    const char *url;
};

void link_change(struct store *store, int64_t number, const struct link_change *change,
                 int *outcome, done_fn *done, void *context);
void link_erase(struct store *store, int64_t number, int64_t id, done_fn *done, void *context);

/* `take` is not called if there is none. */
struct link_sink {
    void (*take)(struct link_sink *sink, const struct link *link);
};

void link_load(struct store *store, int64_t number, bool with_clicks, struct link_sink *sink,
               done_fn *done, void *context);

void aliases_list(struct store *store, int64_t bucket, struct numbers *numbers, done_fn *done,
                  void *context);

/* Adds id, number, id, number ..., the latest first. */
void links_list(struct store *store, int64_t owner, int64_t before, size_t limit,
                struct numbers *pairs, done_fn *done, void *context);

void clicks_add(struct store *store, int64_t number, int64_t day, int64_t count, done_fn *done,
                void *context);
