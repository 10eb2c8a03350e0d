/* One connection to PostgreSQL, from its opening to its loss. It does not reconnect. */
#pragma once

#include "pg_pipeline.h"

struct lio_pg_connection;

enum lio_pg_loss {
    LIO_PG_CLOSED,     /* it worked until now, so a new one may well work too */
    LIO_PG_UNREACHABLE /* it could not be opened, or the server fell silent */
};

/* Must outlive its connections. */
struct lio_pg_connection_options {
    struct lio_loop *loop;
    char *conninfo;
    int host_count;
    int first_host; /* to try */
    char *setup;    /* may be NULL */
    uint64_t timeout_ms;
    void (*on_ready)(void *context, struct lio_pg_connection *connection);
    /* Must free the connection. `cause` lives until then. */
    void (*on_lost)(void *context, struct lio_pg_connection *connection, enum lio_pg_loss loss,
                    const char *cause);
    void *context;
};

struct lio_pg_connection *lio_pg_connection_new(const struct lio_pg_connection_options *options);

/* Fails the queries that it still holds with `cause`. */
void lio_pg_connection_free(struct lio_pg_connection *connection, const char *cause);

/* Takes over the query, and sends it at the end of the turn or once it is ready. */
void lio_pg_connection_submit(struct lio_pg_connection *connection, struct lio_pg_query *query);

/* Gives back the oldest query that has not been sent, or NULL. */
struct lio_pg_query *lio_pg_connection_take_unsent(struct lio_pg_connection *connection);

/* It is lost if it has sent queries, and all of those are unwanted. */
void lio_pg_connection_abandon(struct lio_pg_connection *connection,
                               bool (*is_unwanted)(void *context));

bool lio_pg_connection_is_ready(const struct lio_pg_connection *connection);

/* The weight of the queries that it holds, sent or not. */
size_t lio_pg_connection_load(const struct lio_pg_connection *connection);

/* The host that it uses or, once that has failed it, the next. */
int lio_pg_connection_host(const struct lio_pg_connection *connection);
