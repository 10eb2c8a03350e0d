#include "store/admin/wait.h"

#include "store/pg/rows.h"

void call_done(void *context, const struct error *error)
{
    struct call *call = context;
    error_keep_first(&call->error, error);
    call->done = true;
}

bool call_wait(struct lio_loop *loop, struct call *call, struct error *error)
{
    while (!call->done)
        lio_loop_turn(loop, 100);
    if (call->error.status != STATUS_OK)
        *error = call->error;
    return call->error.status == STATUS_OK;
}

struct awaited_rows {
    struct call call;
    PGresult *rows;
};

static void on_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct awaited_rows *awaited = context;
    awaited->rows = error == NULL ? rows_copy(rows) : NULL;
    call_done(&awaited->call, error);
}

PGresult *store_wait(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                     struct error *error)
{
    struct awaited_rows awaited = {0};
    /* Whatever it does, it takes the connection that has loaded the cluster, and opens no other. */
    store_query(store, node, STORE_LOOKUP, sql, params, on_rows, &awaited);
    return call_wait(store_loop(store), &awaited.call, error) ? awaited.rows : NULL;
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
