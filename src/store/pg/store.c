#include "store/pg/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "base/mem.h"
#include "store.sql.h"
#include "store/schema/schema.h"

enum {
    MAX_WAITING = 1024, /* queries, in each lane of each server */
    LOOKUP_CONNECTIONS = 2,
    WRITE_CONNECTIONS = 3,
    MAP_LOOK_GAP_MS = 4,
};

struct server {
    struct store *store;
    char *name;
    char *conninfo;
    struct lio_pg *lanes[STORE_LANES];
    struct scan_queue *scans; /* before their lane */
    size_t queries_waiting;
    bool dismissed; /* it is closed after its last answer */
    struct lio_task closing;
};

struct store {
    struct lio_loop *loop;
    const struct settings *settings;
    int64_t timeout_ms;
    enum store_user user;
    struct cluster cluster;
    struct server *servers[SERVERS_MAX]; /* by node */
    struct map batch_queues;
    struct map reads_by_map; /* the wrapped text of each, by the address of its own */
    lio_fn *look_for_map;
    void *look_context;
    const struct shedder *shedder; /* or NULL */
    size_t waiting; /* queries, batched calls, waits for a map, and dismissed servers */
};

struct query {
    struct store *store;
    struct server *server;
    store_rows_fn *done;
    void *context;
    struct lio_task refusal;
};

static void on_state(void *context, const char *cause)
{
    const struct server *server = context;
    if (cause != NULL)
        log_warn("cannot reach PostgreSQL", "server", server->name, "cause", cause);
    else
        log_debug("connected to PostgreSQL", "server", server->name);
}

static struct server *open_server(struct store *store, const struct cluster_server *mapped)
{
    const size_t connections[STORE_LANES] = {
        [STORE_LOOKUP] = LOOKUP_CONNECTIONS,
        [STORE_SCAN] = (size_t)store->settings->limits.rebuilds,
        [STORE_WRITE] = WRITE_CONNECTIONS,
    };
    struct server *server = mem_new(sizeof *server);
    server->store = store;
    server->name = mem_copy_string(mapped->name);
    server->conninfo = mem_copy_string(mapped->conninfo);
    struct buf setup = {0};
    struct buf listeners = {0};
    buf_add_string(&listeners, "");
    if (store->user == STORE_FOR_SERVICE)
        schema_write_listeners(store->settings, &listeners);
    buf_printf(&setup, SQL_SETUP, schema_version(), store->user == STORE_FOR_SERVICE,
               listeners.data);
    buf_fini(&listeners);
    for (int lane = 0; lane < STORE_LANES; lane++) {
        struct lio_pg_options options = {
            .conninfo = server->conninfo,
            .setup = setup.data,
            .connections = connections[lane],
            .timeout_ms = (uint64_t)store->timeout_ms,
            .max_waiting = MAX_WAITING,
            .on_state = on_state,
            .context = server,
        };
        server->lanes[lane] = lio_pg_new(store->loop, &options);
    }
    buf_fini(&setup);
    server->scans = scan_queue_new(store->loop, server->lanes[STORE_SCAN], connections[STORE_SCAN]);
    return server;
}

static void close_server(void *context)
{
    struct server *server = context;
    server->store->waiting--;
    for (int lane = 0; lane < STORE_LANES; lane++)
        lio_pg_free(server->lanes[lane]);
    scan_queue_free(server->scans);
    free(server->name);
    free(server->conninfo);
    free(server);
}

static void close_if_due(struct server *server)
{
    if (server->dismissed && server->queries_waiting == 0)
        lio_defer(server->store->loop, &server->closing, close_server, server);
}

void store_set_cluster(struct store *store, const struct cluster *cluster)
{
    struct server *kept[SERVERS_MAX] = {0};
    for (int old = 0; old < store->cluster.node_count; old++) {
        struct server *server = store->servers[old];
        if (server == NULL)
            continue;
        int node = cluster_find_node(cluster, server->name);
        if (node >= 0 && strcmp(cluster->servers[node].conninfo, server->conninfo) == 0) {
            kept[node] = server;
        } else {
            store->waiting++;
            server->dismissed = true;
            close_if_due(server);
        }
    }
    CLUSTER_FOREACH_NODE (node, cluster)
        if (kept[node] == NULL)
            kept[node] = open_server(store, &cluster->servers[node]);
    memcpy((void *)store->servers, (const void *)kept, sizeof kept);
    cluster_copy(&store->cluster, cluster);
}

struct store *store_new(struct lio_loop *loop, const struct settings *settings, int64_t timeout_ms,
                        enum store_user user)
{
    struct store *store = mem_new(sizeof *store);
    store->loop = loop;
    store->settings = settings;
    store->timeout_ms = timeout_ms;
    store->user = user;
    struct cluster lines;
    cluster_init_from_settings(&lines, settings);
    store_set_cluster(store, &lines);
    cluster_fini(&lines);
    return store;
}

bool store_is_idle(const struct store *store)
{
    return store->waiting == 0;
}

void store_wait_until_idle(struct store *store)
{
    while (!store_is_idle(store))
        lio_loop_turn(store->loop, 100);
}

static void free_values(struct map *map)
{
    for (size_t i = 0; i < map->slot_count; i++)
        free(map->slots[i].value);
    map_fini(map);
}

void store_free(struct store *store)
{
    store_wait_until_idle(store);
    for (int node = 0; node < store->cluster.node_count; node++)
        if (store->servers[node] != NULL)
            close_server(store->servers[node]);
    cluster_fini(&store->cluster);
    free_values(&store->batch_queues);
    free_values(&store->reads_by_map);
    free(store);
}

const struct cluster *store_cluster(const struct store *store)
{
    return &store->cluster;
}

const struct settings *store_settings(const struct store *store)
{
    return store->settings;
}

struct lio_loop *store_loop(struct store *store)
{
    return store->loop;
}

struct map *store_batch_queues(struct store *store)
{
    return &store->batch_queues;
}

void store_hold(struct store *store)
{
    store->waiting++;
}

void store_release(struct store *store)
{
    store->waiting--;
}

const char *store_server_name(const struct store *store, int node)
{
    return store->servers[node] != NULL ? store->servers[node]->name : "(retired)";
}

int store_node_of_user(const struct store *store, int64_t user)
{
    return store->cluster.node_of_shard[shard_of_user(user)];
}

int store_node_of_post(const struct store *store, int64_t id)
{
    return store->cluster.node_of_shard[shard_of_post(id)];
}

void store_follow_map(struct store *store, lio_fn *look, void *context)
{
    store->look_for_map = look;
    store->look_context = context;
}

void store_follow_load(struct store *store, const struct shedder *shedder)
{
    store->shedder = shedder;
}

bool store_is_flooded(const struct store *store, int64_t now_us)
{
    return store->shedder != NULL && shedder_is_flooded(store->shedder, now_us);
}

static const struct error map_has_changed = {STATUS_MOVED, "the shard map has changed; try again"};

struct map_wait {
    struct store *store;
    int64_t version;
    int64_t deadline_us;
    struct lio_timer timer;
    done_fn *done;
    void *context;
};

static void poll_for_map(void *context)
{
    struct map_wait *wait = context;
    struct store *store = wait->store;
    if (store->look_for_map != NULL && store->cluster.map_version == wait->version)
        store->look_for_map(store->look_context);
    bool found = store->cluster.map_version != wait->version;
    if (!found && store->look_for_map != NULL && clock_steady_us() < wait->deadline_us) {
        lio_timer_start(store->loop, &wait->timer, MAP_LOOK_GAP_MS, poll_for_map, wait);
        return;
    }
    store->waiting--;
    wait->done(wait->context, found ? NULL : &map_has_changed);
    free(wait);
}

void store_await_map(struct store *store, int64_t version, done_fn *done, void *context)
{
    struct map_wait *wait = mem_new(sizeof *wait);
    *wait = (struct map_wait){store, version, clock_steady_us() + store->timeout_ms * 1000,
                              .done = done, .context = context};
    store->waiting++;
    lio_timer_start(store->loop, &wait->timer, 0, poll_for_map, wait);
}

/* Whether one row can cause this SQLSTATE: bad data, a constraint, a limit, RAISE or corruption. */
static bool may_be_due_to_a_row(const char *sqlstate)
{
    static const char *const classes[] = {"22", "23", "54", "P0", "XX"};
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
    if (result->status == LIO_REFUSED && strcmp(result->sqlstate, "FD001") == 0)
        return &map_has_changed;
    if (result->status == LIO_REFUSED && may_be_due_to_a_row(result->sqlstate))
        return error_format(error, STATUS_REFUSED, "server %s: %s", server, result->cause);
    bool unmigrated = result->status == LIO_REFUSED && (strcmp(result->sqlstate, "42P01") == 0 ||
                                                        strcmp(result->sqlstate, "42883") == 0);
    return error_format(error, STATUS_UNAVAILABLE, "server %s: %s%s", server, result->cause,
                        unmigrated ? "; run `feedctl migrate`" : "");
}

static void end_query(struct query *query, const PGresult *rows, const struct error *error)
{
    query->store->waiting--;
    query->done(query->context, rows, error);
    free(query);
}

static void on_result(void *context, const struct lio_pg_result *result)
{
    struct query *query = context;
    struct error error;
    query->server->queries_waiting--;
    close_if_due(query->server);
    end_query(query, result->rows, explain(&error, query->server->name, result));
}

static void refuse_query(void *query)
{
    end_query(query, NULL, &map_has_changed);
}

static void start_query(struct store *store, int node, enum store_lane lane,
                        struct scan_request scan, const char *sql, struct lio_pg_params *params,
                        store_rows_fn *done, void *context)
{
    struct query *query = mem_new(sizeof *query);
    *query = (struct query){store, store->servers[node], done, .context = context};
    store->waiting++;
    if (query->server != NULL) {
        query->server->queries_waiting++;
        if (lane == STORE_SCAN)
            scan_queue_add(query->server->scans, scan, sql, params, on_result, query);
        else
            lio_pg_query(query->server->lanes[lane], sql, params, on_result, query);
        return;
    }
    if (params != NULL)
        lio_pg_params_fini(params);
    lio_defer(store->loop, &query->refusal, refuse_query, query);
}

void store_query(struct store *store, int node, enum store_lane lane, const char *sql,
                 struct lio_pg_params *params, store_rows_fn *done, void *context)
{
    start_query(store, node, lane, (struct scan_request){0}, sql, params, done, context);
}

const char *store_check_map(struct store *store, const char *sql, struct lio_pg_params *params)
{
    lio_pg_add_int(params, store->cluster.map_version);
    struct buf wrapped = {.data = map_get(&store->reads_by_map, (intptr_t)sql)};
    if (wrapped.data == NULL) {
        buf_printf(&wrapped, SQL_BY_MAP, sql, params->count, schema_version());
        map_set(&store->reads_by_map, (intptr_t)sql, wrapped.data);
    }
    return wrapped.data;
}

void store_query_by_map(struct store *store, int node, enum store_lane lane, const char *sql,
                        struct lio_pg_params *params, store_rows_fn *done, void *context)
{
    store_query(store, node, lane, lane == STORE_WRITE ? sql : store_check_map(store, sql, params),
                params, done, context);
}

void store_scan_by_map(struct store *store, int node, struct scan_request scan, const char *sql,
                       struct lio_pg_params *params, store_rows_fn *done, void *context)
{
    start_query(store, node, STORE_SCAN, scan, store_check_map(store, sql, params), params, done,
                context);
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
    struct call call = {statement->read, result, done, context};
    store_query(store, node, statement->lane, statement->sql, params, on_call_rows,
                mem_copy(&call, sizeof call));
}

void store_call_by_map(struct store *store, int node, const struct statement *statement,
                       struct lio_pg_params *params, void *result, done_fn *done, void *context)
{
    struct call call = {statement->read, result, done, context};
    store_query_by_map(store, node, statement->lane, statement->sql, params, on_call_rows,
                       mem_copy(&call, sizeof call));
}

void store_call_with(struct store *store, int node, const struct statement *statement,
                     int64_t number, void *result, done_fn *done, void *context)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, number);
    store_call(store, node, statement, &params, result, done, context);
}
