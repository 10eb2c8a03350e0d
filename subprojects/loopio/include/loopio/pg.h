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
