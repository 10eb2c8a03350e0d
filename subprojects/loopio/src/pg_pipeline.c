/*
 * A query is sent as [prepare,] execute, sync, and answered in that order. Each sync commits, which
 * can still fail, so a result is held back until the sync's own answer.
 */
#include "pg_pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mem.h"

enum {
    BINARY = 1,
};

struct lio_pg_statement {
    struct lio_pg_statement *next;
    const char *sql;
    Oid types[LIO_PG_PARAMS_MAX];
    enum {
        UNPREPARED,
        PREPARING,
        PREPARED,
    } state;
    char name[16];
};

struct lio_pg_query *lio_pg_query_new(const char *sql, struct lio_pg_params *params,
                                      lio_pg_fn *done, void *context)
{
    struct lio_pg_query *query = lio_check(malloc(sizeof *query));
    *query = (struct lio_pg_query){.sql = sql, .done = done, .context = context};
    if (params != NULL) {
        query->params = *params;
        *params = (struct lio_pg_params){0};
    }
    return query;
}

static void complete(struct lio_pg_query *query, const struct lio_pg_result *result)
{
    query->done(query->context, result);
    lio_pg_params_fini(&query->params);
    PQclear(query->result);
    free(query);
}

void lio_pg_query_fail(struct lio_pg_query *query, enum lio_status status, const char *cause)
{
    complete(query, &(struct lio_pg_result){.status = status, .cause = cause});
}

static const char *error_field(const PGresult *result, int field)
{
    const char *value = PQresultErrorField(result, field);
    return value != NULL ? value : "";
}

static bool is_error(const PGresult *result)
{
    return result != NULL && PQresultStatus(result) == PGRES_FATAL_ERROR;
}

void lio_pg_query_finish(struct lio_pg_query *query)
{
    char cause[LIO_CAUSE_SIZE];
    struct lio_pg_result result = {.status = LIO_OK, .rows = query->result};
    if (is_error(query->result)) {
        lio_cause_copy(cause, error_field(query->result, PG_DIAG_MESSAGE_PRIMARY));
        result = (struct lio_pg_result){
            .status = LIO_REFUSED,
            .cause = cause,
            .sqlstate = error_field(query->result, PG_DIAG_SQLSTATE),
        };
    }
    complete(query, &result);
}

struct lio_pg_query *lio_pg_queries_pop(struct lio_pg_queries *queries)
{
    struct lio_pg_query *query = STAILQ_FIRST(queries);
    if (query != NULL)
        STAILQ_REMOVE_HEAD(queries, link);
    return query;
}

void lio_pg_pipeline_init(struct lio_pg_pipeline *pipeline)
{
    *pipeline = (struct lio_pg_pipeline){0};
    STAILQ_INIT(&pipeline->sent);
}

void lio_pg_pipeline_fini(struct lio_pg_pipeline *pipeline)
{
    for (struct lio_pg_statement *statement; (statement = pipeline->statements) != NULL;) {
        pipeline->statements = statement->next;
        free(statement);
    }
}

void lio_pg_pipeline_break(struct lio_pg_pipeline *pipeline, const char *cause)
{
    if (!lio_pg_pipeline_is_broken(pipeline))
        lio_cause_copy(pipeline->failure, *cause != '\0' ? cause : "the connection was lost");
}

bool lio_pg_pipeline_is_broken(const struct lio_pg_pipeline *pipeline)
{
    return pipeline->failure[0] != '\0';
}

static bool ends_the_session(const PGresult *result)
{
    const char *severity = error_field(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    return strcmp(severity, "FATAL") == 0 || strcmp(severity, "PANIC") == 0;
}

/* Notices are dropped, but an idle session's last words also arrive as one, before it closes. */
static void on_notice(void *context, const PGresult *notice)
{
    if (ends_the_session(notice))
        lio_pg_pipeline_break(context, error_field(notice, PG_DIAG_MESSAGE_PRIMARY));
}

void lio_pg_pipeline_start(struct lio_pg_pipeline *pipeline, PGconn *pg)
{
    pipeline->pg = pg;
    PQsetNoticeReceiver(pg, on_notice, pipeline);
    if (PQsetnonblocking(pg, 1) != 0 || !PQenterPipelineMode(pg))
        lio_pg_pipeline_break(pipeline, PQerrorMessage(pg));
}

static struct lio_pg_statement *find_statement(struct lio_pg_pipeline *pipeline,
                                               const struct lio_pg_query *query)
{
    struct lio_pg_statement *statement;
    for (statement = pipeline->statements; statement != NULL; statement = statement->next)
        if (statement->sql == query->sql &&
            memcmp(statement->types, query->params.types, sizeof statement->types) == 0)
            return statement;

    statement = lio_zalloc(sizeof *statement);
    statement->sql = query->sql;
    memcpy(statement->types, query->params.types, sizeof statement->types);
    statement->next = pipeline->statements;
    pipeline->statements = statement;
    return statement;
}

static bool send_prepare(struct lio_pg_pipeline *pipeline, struct lio_pg_query *query)
{
    struct lio_pg_statement *statement = query->statement;
    statement->state = PREPARING;
    query->prepares = true;
    snprintf(statement->name, sizeof statement->name, "lio%u", ++pipeline->names_used);
    return PQsendPrepare(pipeline->pg, statement->name, query->sql, query->params.count,
                         query->params.types);
}

static bool send_execute(struct lio_pg_pipeline *pipeline, struct lio_pg_query *query)
{
    const struct lio_pg_params *params = &query->params;
    const char *values[LIO_PG_PARAMS_MAX];
    int sizes[LIO_PG_PARAMS_MAX], formats[LIO_PG_PARAMS_MAX];
    for (int i = 0; i < LIO_PG_PARAMS_MAX; i++) {
        values[i] = params->values[i].data;
        sizes[i] = (int)params->values[i].size;
        formats[i] = BINARY;
    }
    if (query->statement == NULL)
        return PQsendQueryParams(pipeline->pg, query->sql, params->count, params->types, values,
                                 sizes, formats, BINARY);
    return PQsendQueryPrepared(pipeline->pg, query->statement->name, params->count, values, sizes,
                               formats, BINARY);
}

static bool send_preamble(struct lio_pg_pipeline *pipeline)
{
    struct lio_pg_query preamble = {.sql = pipeline->preamble};
    lio_pg_add_int(&preamble.params, 1);
    bool sent = send_execute(pipeline, &preamble);
    lio_pg_params_fini(&preamble.params);
    return sent;
}

void lio_pg_pipeline_send(struct lio_pg_pipeline *pipeline, struct lio_pg_query *query)
{
    STAILQ_INSERT_TAIL(&pipeline->sent, query, link);

    /* A prepare in flight may fail, so until it is answered others go by their text. */
    struct lio_pg_statement *statement =
        pipeline->prepares ? find_statement(pipeline, query) : NULL;
    if (statement != NULL && statement->state != PREPARING)
        query->statement = statement;
    bool sent =
        (pipeline->preamble == NULL || send_preamble(pipeline)) &&
        (statement == NULL || statement->state != UNPREPARED || send_prepare(pipeline, query)) &&
        send_execute(pipeline, query) && PQpipelineSync(pipeline->pg);
    if (!sent)
        lio_pg_pipeline_break(pipeline, PQerrorMessage(pipeline->pg));
    lio_pg_params_fini(&query->params);
}

/* Learns from a result whether the query's statement can be used again. */
static void update_statement(struct lio_pg_query *query, const PGresult *result)
{
    /* How PostgreSQL refuses a statement whose columns have changed since it was prepared. */
    bool outdated = strcmp(error_field(result, PG_DIAG_SQLSTATE), "0A000") == 0;
    if (query->prepares)
        query->statement->state = is_error(result) ? UNPREPARED : PREPARED;
    else if (outdated && query->statement != NULL && query->statement->state == PREPARED)
        query->statement->state = UNPREPARED;
    query->prepares = false;
}

static void check_session(struct lio_pg_pipeline *pipeline, const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    if (ends_the_session(result))
        lio_pg_pipeline_break(pipeline, error_field(result, PG_DIAG_MESSAGE_PRIMARY));
    else if (is_error(result) && PQresultErrorField(result, PG_DIAG_SQLSTATE) == NULL)
        lio_pg_pipeline_break(pipeline, PQresultErrorMessage(result)); /* libpq's own error */
    else if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
        lio_pg_pipeline_break(pipeline, "COPY cannot run in a pipeline");
}

/* Keeps the first error, or else the last result. */
static void keep_result(struct lio_pg_query *query, PGresult *result)
{
    if (is_error(query->result)) {
        PQclear(result);
    } else {
        PQclear(query->result);
        query->result = result;
    }
}

struct lio_pg_query *lio_pg_pipeline_receive(struct lio_pg_pipeline *pipeline)
{
    struct lio_pg_query *query = STAILQ_FIRST(&pipeline->sent);
    /* PQisBusy() also parses, which an idle connection needs too. */
    while (!PQisBusy(pipeline->pg) && query != NULL && !lio_pg_pipeline_is_broken(pipeline)) {
        PGresult *result = PQgetResult(pipeline->pg);
        if (result == NULL) {
            if (PQstatus(pipeline->pg) == CONNECTION_BAD)
                lio_pg_pipeline_break(pipeline, PQerrorMessage(pipeline->pg));
        } else if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            return lio_pg_queries_pop(&pipeline->sent);
        } else {
            check_session(pipeline, result);
            update_statement(query, result);
            keep_result(query, result);
        }
    }
    return NULL;
}
