/* What an import asks of the servers before it is staged. Those with a callback share statements,
 * and the others turn the loop until they are done. */
#pragma once

#include "base/numbers.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

bool import_read_time(struct store *store, int64_t *unix_ms, struct error *error);

/* A row for each of the dates in `params`: Unix milliseconds, or else what is wrong with it. */
PGresult *import_read_dates(struct store *store, struct lio_pg_params *params,
                            enum choice day_first, struct error *error);

/* How many of `followees` the user has never followed or unfollowed. */
bool import_count_new_follows(struct store *store, int64_t user, const struct numbers *followees,
                              int64_t *count, struct error *error);

/* It stays zero for a key that is free. */
struct key_holder {
    bool is_known;
    bool is_live;
    int64_t post;
};

void import_find_key(struct store *store, int64_t author, const char *key,
                     struct key_holder *holder, done_fn *done, void *context);

/* Replaces each time with an id of its own in that millisecond, rising in the order given. From
 * now on it gives none of the `reserved` ids, which come from an export. */
bool import_take_ids(struct store *store, const struct numbers *reserved, struct numbers *times,
                     struct error *error);

/* Records a key as deleted, unless it is known. */
void import_add_deleted_key(struct store *store, int64_t author, const char *key,
                            enum write_outcome *outcome, done_fn *done, void *context);

/* Brings the planner's statistics up to date. */
void import_analyze(struct store *store, int node, done_fn *done, void *context);
