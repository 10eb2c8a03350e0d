/*
 * Opening has three steps. libpq starts the connection on another thread, since it looks the host
 * up there. The handshake runs on the loop. Then the setup statement runs, alone, so that no query
 * can run without it. Behind a pooler, where each transaction may get another session, the setup
 * runs in each of them instead.
 *
 * Of a list of hosts, each is tried in turn. libpq would wait for ever for one that is silent.
 */
#include "pg_connection.h"

#include <openssl/ssl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "loop_private.h"
#include "loopio/watch.h"
#include "mem.h"
#include "offload.h"
#include "pg_conninfo.h"
#include "watchdog.h"

enum {
    READS_PER_TURN_MAX = 64,
};

struct lio_pg_connection {
    const struct lio_pg_connection_options *options;
    int host;
    int hosts_tried;
    struct lio_offload *offload;
    PGconn *pg;
    struct lio_watch *watch;
    struct lio_watchdog watchdog;
    struct lio_task flush;
    bool ready;

    struct lio_pg_queries unsent;
    struct lio_pg_pipeline pipeline;
    size_t load;
};

/* The connection is gone when this returns. */
static void lose(struct lio_pg_connection *connection, enum lio_pg_loss loss, const char *cause)
{
    lio_pg_pipeline_break(&connection->pipeline, cause);
    connection->options->on_lost(connection->options->context, connection, loss,
                                 connection->pipeline.failure);
}

static void try_host(struct lio_pg_connection *connection);

static void close_socket(struct lio_pg_connection *connection)
{
    lio_offload_cancel(connection->offload);
    lio_watchdog_stop(&connection->watchdog);
    lio_watch_free(connection->watch);
    PQfinish(connection->pg);
    connection->offload = NULL;
    connection->watch = NULL;
    connection->pg = NULL;
}

/* The connection may be gone when this returns. */
static void give_up_host(struct lio_pg_connection *connection, const char *cause)
{
    connection->host = (connection->host + 1) % connection->options->host_count;
    bool is_greeting = connection->pipeline.pg == NULL;
    if (is_greeting && connection->hosts_tried < connection->options->host_count) {
        close_socket(connection);
        try_host(connection);
    } else {
        lose(connection, LIO_PG_UNREACHABLE, cause);
    }
}

static void on_silence(void *context)
{
    give_up_host(context, "the server did not answer in time");
}

/* libpq may take only a part of a TLS record, and the socket does not show the rest. */
static void finish_tls_record(PGconn *pg)
{
    const SSL *tls = PQsslStruct(pg, "OpenSSL");
    while (tls != NULL && SSL_pending(tls) > 0 && PQconsumeInput(pg))
        tls = PQsslStruct(pg, "OpenSSL");
}

/* Writes what libpq holds and completes what it has read, which it also does while writing. */
static void advance(struct lio_pg_connection *connection)
{
    struct lio_pg_pipeline *pipeline = &connection->pipeline;
    int unwritten = PQflush(connection->pg);
    finish_tls_record(connection->pg);
    for (struct lio_pg_query *query; (query = lio_pg_pipeline_receive(pipeline)) != NULL;) {
        lio_watchdog_stop(&connection->watchdog);
        connection->load -= query->weight;
        lio_pg_query_finish(query);
    }
    if (unwritten < 0 || PQstatus(connection->pg) == CONNECTION_BAD ||
        lio_pg_pipeline_is_broken(pipeline)) {
        lose(connection, connection->ready ? LIO_PG_CLOSED : LIO_PG_UNREACHABLE,
             PQerrorMessage(connection->pg));
        return;
    }
    lio_watch_want_write(connection->watch, unwritten > 0);
    if (!STAILQ_EMPTY(&pipeline->sent))
        lio_watchdog_expect(&connection->watchdog);
}

static bool has_unread_input(const PGconn *pg)
{
    int size;
    return ioctl(PQsocket(pg), FIONREAD, &size) == 0 && size > 0;
}

/*
 * libpq reads about 16 KB at a time. At one read a turn, a large result would take a busy loop many
 * turns, and leave the server idle. A failure shows in PQstatus(), after what came before it.
 */
static void read_result(PGconn *pg)
{
    for (int i = 0; i < READS_PER_TURN_MAX; i++)
        if (!PQconsumeInput(pg) || !PQisBusy(pg) || !has_unread_input(pg))
            return;
}

static void on_readable(void *context)
{
    struct lio_pg_connection *connection = context;
    lio_watchdog_stop(&connection->watchdog);
    read_result(connection->pg);
    advance(connection);
}

static void on_writable(void *context)
{
    advance(context);
}

static void flush(void *context)
{
    struct lio_pg_connection *connection = context;
    struct lio_pg_query *query;
    while (connection->ready && !lio_pg_pipeline_is_broken(&connection->pipeline) &&
           (query = lio_pg_queries_pop(&connection->unsent)) != NULL)
        lio_pg_pipeline_send(&connection->pipeline, query);
    advance(connection);
}

static void become_ready(struct lio_pg_connection *connection)
{
    connection->ready = true;
    lio_defer_flush(connection->options->loop, &connection->flush, flush, connection);
    connection->options->on_ready(connection->options->context, connection);
}

static void on_setup_done(void *context, const struct lio_pg_result *result)
{
    struct lio_pg_connection *connection = context;
    if (result->status == LIO_OK)
        become_ready(connection);
    else
        lio_pg_pipeline_break(&connection->pipeline, result->cause);
}

/* While it connects, libpq may open a new socket under the old number, so each step watches anew.
 */
static bool watch_socket(struct lio_pg_connection *connection, lio_fn *readable, lio_fn *writable)
{
    lio_watch_free(connection->watch);
    connection->watch = lio_watch_new(connection->options->loop, PQsocket(connection->pg), readable,
                                      writable, connection);
    if (connection->watch != NULL)
        return true;
    lose(connection, LIO_PG_UNREACHABLE, "no file descriptor is left");
    return false;
}

/* A pooler greets its client with a process number of its own making. */
static void on_backend_known(void *context, const struct lio_pg_result *result)
{
    struct lio_pg_connection *connection = context;
    struct lio_pg_pipeline *pipeline = &connection->pipeline;
    const char *setup = connection->options->setup;
    if (result->status != LIO_OK) {
        lio_pg_pipeline_break(pipeline, result->cause);
        return;
    }
    pipeline->prepares =
        lio_pg_next_int(&(struct lio_pg_row){result->rows, 0, 0}) == PQbackendPID(connection->pg);
    if (pipeline->prepares && setup != NULL) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, 0);
        lio_pg_pipeline_send(pipeline, lio_pg_query_new(setup, &params, on_setup_done, connection));
        lio_defer_flush(connection->options->loop, &connection->flush, flush, connection);
    } else {
        pipeline->preamble = setup;
        become_ready(connection);
    }
}

static void set_up(struct lio_pg_connection *connection)
{
    lio_watchdog_stop(&connection->watchdog);
    lio_pg_pipeline_start(&connection->pipeline, connection->pg);
    lio_pg_pipeline_send(
        &connection->pipeline,
        lio_pg_query_new("SELECT pg_backend_pid()::int8", NULL, on_backend_known, connection));
    advance(connection);
}

static void on_handshake_step(void *context);

static void await_handshake(struct lio_pg_connection *connection, PostgresPollingStatusType wanted)
{
    if (wanted == PGRES_POLLING_FAILED) {
        give_up_host(connection, PQerrorMessage(connection->pg));
    } else if (wanted == PGRES_POLLING_OK) {
        if (watch_socket(connection, on_readable, on_writable))
            set_up(connection);
    } else if (watch_socket(connection, on_handshake_step, on_handshake_step)) {
        lio_watch_want_read(connection->watch, wanted == PGRES_POLLING_READING);
        lio_watch_want_write(connection->watch, wanted == PGRES_POLLING_WRITING);
        lio_watchdog_restart(&connection->watchdog);
    }
}

static void on_handshake_step(void *context)
{
    struct lio_pg_connection *connection = context;
    await_handshake(connection, PQconnectPoll(connection->pg));
}

static void drop_notice(void *context, const PGresult *notice)
{
    (void)context;
    (void)notice;
}

static void *start(const char *conninfo, int host)
{
    PGconn *pg = lio_pg_start_host(conninfo, host);
    if (pg != NULL)
        PQsetNoticeReceiver(pg, drop_notice, NULL);
    return pg;
}

static void on_started(void *context, void *pg)
{
    struct lio_pg_connection *connection = context;
    connection->offload = NULL;
    connection->pg = pg;
    if (pg == NULL)
        lose(connection, LIO_PG_UNREACHABLE,
             "the connection string is neither key=value pairs nor a percent-encoded URI");
    else if (PQstatus(pg) == CONNECTION_BAD)
        await_handshake(connection, PGRES_POLLING_FAILED);
    else
        await_handshake(connection, PGRES_POLLING_WRITING);
}

static void discard(void *pg)
{
    PQfinish(pg);
}

static void try_host(struct lio_pg_connection *connection)
{
    static const struct lio_offload_steps steps = {start, on_started, discard};
    const struct lio_pg_connection_options *options = connection->options;
    connection->hosts_tried++;
    connection->offload =
        lio_offload_start(options->loop, &steps, options->conninfo, connection->host, connection);
    lio_watchdog_expect(&connection->watchdog);
}

struct lio_pg_connection *lio_pg_connection_new(const struct lio_pg_connection_options *options)
{
    struct lio_pg_connection *connection = lio_zalloc(sizeof *connection);
    connection->options = options;
    connection->watchdog = (struct lio_watchdog){
        .loop = options->loop,
        .timeout_ms = options->timeout_ms,
        .on_silence = on_silence,
        .context = connection,
    };
    STAILQ_INIT(&connection->unsent);
    lio_pg_pipeline_init(&connection->pipeline);
    connection->host = options->first_host;
    try_host(connection);
    return connection;
}

void lio_pg_connection_free(struct lio_pg_connection *connection, const char *cause)
{
    lio_task_cancel(connection->options->loop, &connection->flush);
    close_socket(connection);

    struct lio_pg_queries *queries = &connection->pipeline.sent;
    STAILQ_CONCAT(queries, &connection->unsent);
    for (struct lio_pg_query *query; (query = lio_pg_queries_pop(queries)) != NULL;)
        lio_pg_query_fail(query, LIO_UNAVAILABLE, cause);
    lio_pg_pipeline_fini(&connection->pipeline);
    free(connection);
}

void lio_pg_connection_submit(struct lio_pg_connection *connection, struct lio_pg_query *query)
{
    STAILQ_INSERT_TAIL(&connection->unsent, query, link);
    connection->load += query->weight;
    if (connection->ready)
        lio_defer_flush(connection->options->loop, &connection->flush, flush, connection);
}

struct lio_pg_query *lio_pg_connection_take_unsent(struct lio_pg_connection *connection)
{
    struct lio_pg_query *query = lio_pg_queries_pop(&connection->unsent);
    if (query != NULL)
        connection->load -= query->weight;
    return query;
}

void lio_pg_connection_abandon(struct lio_pg_connection *connection,
                               bool (*is_unwanted)(void *context))
{
    struct lio_pg_query *query = STAILQ_FIRST(&connection->pipeline.sent);
    if (!connection->ready || query == NULL)
        return;
    while (query != NULL && is_unwanted(query->context))
        query = STAILQ_NEXT(query, link);
    if (query == NULL)
        lose(connection, LIO_PG_CLOSED, "the query was abandoned");
}

bool lio_pg_connection_is_ready(const struct lio_pg_connection *connection)
{
    return connection->ready;
}

size_t lio_pg_connection_load(const struct lio_pg_connection *connection)
{
    return connection->load;
}

int lio_pg_connection_host(const struct lio_pg_connection *connection)
{
    return connection->host;
}
