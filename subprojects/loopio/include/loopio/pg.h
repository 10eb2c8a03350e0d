/*
 * A small pool of pipelined connections to one PostgreSQL server. Each query is one prepared
 * statement in a transaction of its own, and succeeds only once that has committed.
 */
#pragma once

#include "loopio/pg_types.h"

struct lio_pg;

/* Copies the options, and connects at the first query. */
struct lio_pg *lio_pg_new(struct lio_loop *loop, const struct lio_pg_options *options);

/* Fails what is waiting, and whatever those callbacks start, before it returns. */
void lio_pg_free(struct lio_pg *pg);

/*
 * Runs `sql` on the least busy connection. `sql` is known by its address and must outlive the pool.
 * Takes over what `params` holds and leaves it empty; it may be NULL.
 */
void lio_pg_query(struct lio_pg *pg, const char *sql, struct lio_pg_params *params, lio_pg_fn *done,
                  void *context);

/*
 * The same for a slow query, which counts as `weight` queries, so that others go to another
 * connection.
 */
void lio_pg_query_weighted(struct lio_pg *pg, size_t weight, const char *sql,
                           struct lio_pg_params *params, lio_pg_fn *done, void *context);

/*
 * Closes each connection that runs only queries whose context `is_unwanted`. They fail within this
 * call, which a callback of the pool must not make. The server ends such a query once it notices:
 * set client_connection_check_interval in `setup`.
 */
void lio_pg_abandon(struct lio_pg *pg, bool (*is_unwanted)(void *context));
