/*
 * The queries in flight on one libpq connection in pipeline mode, and the statements prepared on
 * it. This is the protocol alone: the caller does the reading, writing and waiting.
 */
#pragma once

#include <sys/queue.h>

#include "health.h"
#include "loopio/pg_types.h"

struct lio_pg_statement;

struct lio_pg_query {
    STAILQ_ENTRY(lio_pg_query) link;
    const char *sql;
    struct lio_pg_params params; /* until it is sent */
    lio_pg_fn *done;
    void *context;
    size_t weight; /* in its connection's load */

    enum lio_status rejection;          /* if the pool turned it away */
    struct lio_pg_statement *statement; /* if it was sent by name */
    bool prepares;                      /* until the answer to its prepare */
    PGresult *result;                   /* held back until the commit */
};

STAILQ_HEAD(lio_pg_queries, lio_pg_query);

/* Takes over what `params` holds; it may be NULL. */
struct lio_pg_query *lio_pg_query_new(const char *sql, struct lio_pg_params *params,
                                      lio_pg_fn *done, void *context);

/* These two run the callback and free the query. The second needs its `result`. */
void lio_pg_query_fail(struct lio_pg_query *query, enum lio_status status, const char *cause);
void lio_pg_query_finish(struct lio_pg_query *query);

/* Removes the first query, or returns NULL. */
struct lio_pg_query *lio_pg_queries_pop(struct lio_pg_queries *queries);

struct lio_pg_pipeline {
    PGconn *pg;           /* not owned */
    bool prepares;        /* or else every query goes by its text */
    const char *preamble; /* runs in the transaction of each query, with 1 for $1; may be NULL */
    struct lio_pg_queries sent;
    struct lio_pg_statement *statements;
    unsigned names_used;
    char failure[LIO_CAUSE_SIZE];
};

void lio_pg_pipeline_init(struct lio_pg_pipeline *pipeline);

/* Take the queries out of `sent` first. */
void lio_pg_pipeline_fini(struct lio_pg_pipeline *pipeline);

/* Takes a connection that has just been established into pipeline mode. */
void lio_pg_pipeline_start(struct lio_pg_pipeline *pipeline, PGconn *pg);

/* Adds the query to `sent`, even if that breaks the pipeline. */
void lio_pg_pipeline_send(struct lio_pg_pipeline *pipeline, struct lio_pg_query *query);

/* Removes the oldest query if libpq has read all of its answer, or returns NULL. */
struct lio_pg_query *lio_pg_pipeline_receive(struct lio_pg_pipeline *pipeline);

/* Marks the pipeline as of no more use. The first cause is kept. */
void lio_pg_pipeline_break(struct lio_pg_pipeline *pipeline, const char *cause);
bool lio_pg_pipeline_is_broken(const struct lio_pg_pipeline *pipeline);
