/*
 * The pool. When a connection is lost, the queries that it had sent fail and the rest move to
 * another. The server counts as down once it proves unreachable with no working connection left.
 * Queries then fail at once, while the pool tries one connection at a time.
 */
#include "loopio/pg.h"

#include <stdlib.h>
#include <sys/param.h>

#include "mem.h"
#include "pg_connection.h"
#include "pg_conninfo.h"

struct lio_pg {
    struct lio_loop *loop;
    struct lio_pg_connection_options connection_options;
    size_t max_waiting;
    struct lio_health health;
    struct lio_timer retry; /* while it runs, the pool does not grow */

    struct lio_pg_queries rejected;
    struct lio_task fail_rejected;

    size_t count;
    size_t capacity;
    struct lio_pg_connection *connections[];
};

static void fail_rejected(void *context)
{
    struct lio_pg *pg = context;
    struct lio_pg_queries queries = STAILQ_HEAD_INITIALIZER(queries);
    STAILQ_CONCAT(&queries, &pg->rejected);
    for (struct lio_pg_query *query; (query = lio_pg_queries_pop(&queries)) != NULL;) {
        bool full = query->rejection == LIO_FULL;
        lio_pg_query_fail(query, query->rejection,
                          full ? "too many queries are waiting" : pg->health.cause);
    }
}

static void reject(struct lio_pg *pg, struct lio_pg_query *query, enum lio_status status)
{
    query->rejection = status;
    STAILQ_INSERT_TAIL(&pg->rejected, query, link);
    lio_defer(pg->loop, &pg->fail_rejected, fail_rejected, pg);
}

static struct lio_pg_connection *open_connection(struct lio_pg *pg)
{
    return pg->connections[pg->count++] = lio_pg_connection_new(&pg->connection_options);
}

static struct lio_pg_connection *choose_connection(struct lio_pg *pg)
{
    if (pg->count == 0)
        return open_connection(pg);
    struct lio_pg_connection *best = pg->connections[0];
    for (size_t i = 1; i < pg->count; i++)
        if (lio_pg_connection_load(pg->connections[i]) < lio_pg_connection_load(best))
            best = pg->connections[i];
    bool may_grow = pg->count < pg->capacity && !lio_timer_is_running(&pg->retry);
    return may_grow && lio_pg_connection_load(best) > 0 ? open_connection(pg) : best;
}

static void route(struct lio_pg *pg, struct lio_pg_query *query)
{
    if (pg->health.down)
        reject(pg, query, LIO_UNAVAILABLE);
    else
        lio_pg_connection_submit(choose_connection(pg), query);
}

static void on_retry(void *context)
{
    struct lio_pg *pg = context;
    if (pg->count == 0)
        open_connection(pg);
}

static void on_ready(void *context, struct lio_pg_connection *connection)
{
    struct lio_pg *pg = context;
    pg->connection_options.first_host = lio_pg_connection_host(connection);
    if (pg->health.down)
        lio_timer_stop(pg->loop, &pg->retry);
    lio_health_set_up(&pg->health);
}

static bool has_ready_connection(const struct lio_pg *pg)
{
    for (size_t i = 0; i < pg->count; i++)
        if (lio_pg_connection_is_ready(pg->connections[i]))
            return true;
    return false;
}

static void remove_connection(struct lio_pg *pg, const struct lio_pg_connection *connection)
{
    size_t kept = 0;
    for (size_t i = 0; i < pg->count; i++)
        if (pg->connections[i] != connection)
            pg->connections[kept++] = pg->connections[i];
    pg->count = kept;
}

static void on_lost(void *context, struct lio_pg_connection *connection, enum lio_pg_loss loss,
                    const char *cause)
{
    struct lio_pg *pg = context;
    remove_connection(pg, connection);
    if (!has_ready_connection(pg))
        pg->connection_options.first_host = lio_pg_connection_host(connection);
    if (loss == LIO_PG_UNREACHABLE || pg->count == 0)
        lio_timer_start(pg->loop, &pg->retry, lio_health_back_off(&pg->health), on_retry, pg);
    if (loss == LIO_PG_UNREACHABLE && !has_ready_connection(pg))
        lio_health_set_down(&pg->health, cause);

    for (struct lio_pg_query *query; (query = lio_pg_connection_take_unsent(connection)) != NULL;)
        route(pg, query);
    lio_pg_connection_free(connection, cause);
}

struct lio_pg *lio_pg_new(struct lio_loop *loop, const struct lio_pg_options *options)
{
    size_t capacity = MAX(options->connections, 1);
    struct lio_pg *pg = lio_zalloc(sizeof *pg + capacity * sizeof(struct lio_pg_connection *));
    pg->loop = loop;
    pg->connection_options = (struct lio_pg_connection_options){
        .loop = loop,
        .conninfo = lio_strdup(options->conninfo),
        .host_count = lio_pg_count_hosts(options->conninfo),
        .setup = lio_strdup(options->setup),
        .timeout_ms = options->timeout_ms,
        .on_ready = on_ready,
        .on_lost = on_lost,
        .context = pg,
    };
    pg->max_waiting = options->max_waiting;
    pg->health = (struct lio_health){.on_state = options->on_state, .context = options->context};
    pg->capacity = capacity;
    STAILQ_INIT(&pg->rejected);
    return pg;
}

void lio_pg_free(struct lio_pg *pg)
{
    pg->health.on_state = NULL;
    lio_health_set_down(&pg->health, "the client is closing");
    while (pg->count > 0)
        lio_pg_connection_free(pg->connections[--pg->count], pg->health.cause);
    while (!STAILQ_EMPTY(&pg->rejected))
        fail_rejected(pg);
    lio_task_cancel(pg->loop, &pg->fail_rejected);
    lio_timer_stop(pg->loop, &pg->retry);
    free(pg->connection_options.conninfo);
    free(pg->connection_options.setup);
    free(pg);
}

static size_t count_waiting(const struct lio_pg *pg)
{
    size_t waiting = 0;
    for (size_t i = 0; i < pg->count; i++)
        waiting += lio_pg_connection_load(pg->connections[i]);
    return waiting;
}

void lio_pg_query(struct lio_pg *pg, const char *sql, struct lio_pg_params *params, lio_pg_fn *done,
                  void *context)
{
    lio_pg_query_weighted(pg, 1, sql, params, done, context);
}

void lio_pg_query_weighted(struct lio_pg *pg, size_t weight, const char *sql,
                           struct lio_pg_params *params, lio_pg_fn *done, void *context)
{
    struct lio_pg_query *query = lio_pg_query_new(sql, params, done, context);
    query->weight = weight;
    if (!pg->health.down && count_waiting(pg) >= pg->max_waiting)
        reject(pg, query, LIO_FULL);
    else
        route(pg, query);
}

/* From the end, since a connection that closes leaves the array. */
void lio_pg_abandon(struct lio_pg *pg, bool (*is_unwanted)(void *context))
{
    for (size_t i = pg->count; i-- > 0;)
        lio_pg_connection_abandon(pg->connections[i], is_unwanted);
}
