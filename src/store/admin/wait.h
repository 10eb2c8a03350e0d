/* Queries for feedctl, which turn the loop until the answer is in. */
#pragma once

#include "store/pg/store.h"

/* NULL on failure; otherwise the caller ends with PQclear(). */
PGresult *store_wait(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                     struct error *error);
PGresult *store_wait_by_map(struct store *store, int node, const char *sql,
                            struct lio_pg_params *params, struct error *error);

/* The same, with each row read into `result`. */
bool store_read_by_map(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                       store_read_fn *read, void *result, struct error *error);
bool store_read(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                store_read_fn *read, void *result, struct error *error);

/* The same where the rows do not matter. */
bool store_execute(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                   struct error *error);

/* See switch_finish(). */
bool switch_wait(struct store *store, struct error *error);
