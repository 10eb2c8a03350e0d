#include "store/admin/wait.h"

#include "base/mem.h"
#include "store/cluster/switch.h"

struct wait {
    bool done;
    PGresult *rows;
    struct error *error;
};

static void on_awaited_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct wait *wait = context;
    wait->done = true;
    if (error != NULL)
        *wait->error = *error;
    else
        wait->rows = mem_check(PQcopyResult(rows, PG_COPYRES_ATTRS | PG_COPYRES_TUPLES));
}

PGresult *store_wait(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                     struct error *error)
{
    struct wait wait = {.error = error};
    /* Whatever it does, it takes the connection that has loaded the cluster, and opens no other. */
    store_query(store, node, STORE_LOOKUP, sql, params, on_awaited_rows, &wait);
    while (!wait.done)
        lio_loop_turn(store_loop(store), 100);
    return wait.rows;
}

PGresult *store_wait_by_map(struct store *store, int node, const char *sql,
                            struct lio_pg_params *params, struct error *error)
{
    return store_wait(store, node, store_check_map(store, sql, params), params, error);
}

bool store_read(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                store_read_fn *read, void *result, struct error *error)
{
    PGresult *rows = store_wait(store, node, sql, params, error);
    if (rows == NULL)
        return false;
    for (int i = 0; read != NULL && i < PQntuples(rows); i++)
        read(&(struct lio_pg_row){rows, i, 0}, result);
    PQclear(rows);
    return true;
}

bool store_read_by_map(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                       store_read_fn *read, void *result, struct error *error)
{
    return store_read(store, node, store_check_map(store, sql, params), params, read, result,
                      error);
}

bool store_execute(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                   struct error *error)
{
    return store_read(store, node, sql, params, NULL, NULL, error);
}

static void keep_outcome(void *outcome, const struct error *error)
{
    error_keep_first(outcome, error);
}

bool switch_wait(struct store *store, struct error *error)
{
    struct error outcome = {0};
    switch_finish(store, keep_outcome, &outcome);
    store_wait_until_idle(store);
    if (outcome.status != STATUS_OK)
        *error = outcome;
    return outcome.status == STATUS_OK;
}
