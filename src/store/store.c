#include "store/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/mem.h"
#include "store.sql.h"
#include "store/batch.h"

enum {
    MAX_WAITING = 1024, /* queries, in each lane of each server */
    LOOKUP_CONNECTIONS = 2,
    WRITE_CONNECTIONS = 3,
};

struct server {
    const struct server_setting *setting;
    struct lio_pg *lanes[STORE_LANES];
};

struct store {
    struct lio_loop *loop;
    const struct settings *settings;
    const struct cluster *cluster;
    struct server *servers; /* in the order of the settings */
    struct batches *batches;
    size_t queries_waiting;
};

struct query {
    struct store *store;
    const struct server *server;
    store_rows_fn *done;
    void *context;
};

static void on_state(void *context, const char *cause)
{
    const struct server *server = context;
    if (cause != NULL)
        log_warn("cannot reach PostgreSQL", "server", server->setting->name, "cause", cause);
    else
        log_debug("connected to PostgreSQL", "server", server->setting->name);
}

static void open_lanes(struct store *store, struct server *server, int64_t timeout_ms)
{
    const size_t connections[STORE_LANES] = {
        [STORE_LOOKUP] = LOOKUP_CONNECTIONS,
        [STORE_SCAN] = (size_t)store->settings->limits.rebuilds,
        [STORE_WRITE] = WRITE_CONNECTIONS,
    };
    for (int lane = 0; lane < STORE_LANES; lane++) {
        struct lio_pg_options options = {
            .conninfo = server->setting->conninfo,
            .setup = SQL_SETUP,
            .connections = connections[lane],
            .timeout_ms = (uint64_t)timeout_ms,
            .max_waiting = MAX_WAITING,
            .on_state = on_state,
            .context = server,
        };
        server->lanes[lane] = lio_pg_new(store->loop, &options);
    }
}

struct store *store_new(struct lio_loop *loop, const struct settings *settings, int64_t timeout_ms)
{
    struct store *store = mem_new(sizeof *store);
    store->loop = loop;
    store->settings = settings;
    store->batches = batches_new(store, loop);
    store->servers = mem_new_array(settings->servers.count, sizeof *store->servers);
    for (size_t i = 0; i < settings->servers.count; i++) {
        store->servers[i].setting = &settings->servers.items[i];
        open_lanes(store, &store->servers[i], timeout_ms);
    }
    return store;
}

void store_set_cluster(struct store *store, const struct cluster *cluster)
{
    store->cluster = cluster;
}

bool store_is_idle(const struct store *store)
{
    return store->queries_waiting == 0 && batches_are_idle(store->batches);
}

void store_free(struct store *store)
{
    while (!store_is_idle(store))
        lio_loop_turn(store->loop, 100);
    for (size_t i = 0; i < store->settings->servers.count; i++)
        for (int lane = 0; lane < STORE_LANES; lane++)
            lio_pg_free(store->servers[i].lanes[lane]);
    batches_free(store->batches);
    free(store->servers);
    free(store);
}

struct batches *store_batches(struct store *store)
{
    return store->batches;
}

static struct server *server_of(const struct store *store, int node)
{
    if (store->cluster == NULL)
        return &store->servers[node];
    return &store->servers[store->cluster->servers[node] - store->settings->servers.items];
}

int store_server_count(const struct store *store)
{
    return store->cluster != NULL ? store->cluster->server_count
                                  : (int)store->settings->servers.count;
}

const char *store_server_name(const struct store *store, int node)
{
    return server_of(store, node)->setting->name;
}

int store_node_of_user(const struct store *store, int64_t user)
{
    return store->cluster->node_of_shard[shard_of_user(user)];
}

int store_node_of_post(const struct store *store, int64_t id)
{
    return store->cluster->node_of_shard[shard_of_post(id)];
}

/* Whether one row can cause this SQLSTATE: bad data, a constraint, a limit, RAISE or corruption. */
static bool may_be_due_to_a_row(const char *sqlstate)
{
    static const char *const classes[] = {"22", "23", "54", "FD", "P0", "XX"};
    for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
        if (strncmp(sqlstate, classes[i], 2) == 0)
            return true;
    return false;
}

static const struct error *explain(struct error *error, const char *server,
                                   const struct lio_pg_result *result)
{
    if (result->status == LIO_OK)
        return NULL;
    if (result->status == LIO_FULL)
        return error_format(error, STATUS_OVERLOADED, "too much is waiting for server %s", server);
    if (result->status == LIO_REFUSED && may_be_due_to_a_row(result->sqlstate))
        return error_format(error, STATUS_REFUSED, "server %s: %s", server, result->cause);
    bool unmigrated = result->status == LIO_REFUSED && (strcmp(result->sqlstate, "42P01") == 0 ||
                                                        strcmp(result->sqlstate, "42883") == 0);
    return error_format(error, STATUS_UNAVAILABLE, "server %s: %s%s", server, result->cause,
                        unmigrated ? "; run `feedctl migrate`" : "");
}

static void on_result(void *context, const struct lio_pg_result *result)
{
    struct query query = *(struct query *)context;
    free(context);
    query.store->queries_waiting--;
    struct error error;
    query.done(query.context, result->rows, explain(&error, query.server->setting->name, result));
}

void store_query(struct store *store, int node, enum store_lane lane, const char *sql,
                 struct lio_pg_params *params, store_rows_fn *done, void *context)
{
    struct query *query = mem_new(sizeof *query);
    *query = (struct query){store, server_of(store, node), done, context};
    store->queries_waiting++;
    lio_pg_query(query->server->lanes[lane], sql, params, on_result, query);
}

struct call {
    store_read_fn *read;
    void *result;
    done_fn *done;
    void *context;
};

static void on_call_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct call call = *(struct call *)context;
    free(context);
    for (int i = 0; error == NULL && call.read != NULL && i < PQntuples(rows); i++)
        call.read(&(struct lio_pg_row){rows, i, 0}, call.result);
    call.done(call.context, error);
}

void store_call(struct store *store, int node, const struct statement *statement,
                struct lio_pg_params *params, void *result, done_fn *done, void *context)
{
    struct call *call = mem_new(sizeof *call);
    *call = (struct call){statement->read, result, done, context};
    store_query(store, node, statement->lane, statement->sql, params, on_call_rows, call);
}

void store_call_with(struct store *store, int node, const struct statement *statement,
                     int64_t number, void *result, done_fn *done, void *context)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, number);
    store_call(store, node, statement, &params, result, done, context);
}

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
        lio_loop_turn(store->loop, 100);
    return wait.rows;
}
