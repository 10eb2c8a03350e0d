#include "store/admin/session.h"

#include <poll.h>

#include "session.sql.h"
#include "store/schema/schema.h"

enum {
    BINARY = 1,
    POOLER_PROBES = 3,
    SETUP_TIMEOUT_MS = 10000,
    END_OTHERS_TIMEOUT_MS = 60000,
};

static bool fail(const struct session *session, const char *cause, struct error *error)
{
    return error_set(error, STATUS_UNAVAILABLE, "server %s: %.*s", session->server,
                     (int)strcspn(cause, "\n"), cause);
}

static void drop_notice(void *context, const PGresult *notice)
{
    (void)context;
    (void)notice;
}

static bool connect_to(struct session *session, const struct cluster_server *server,
                       const char *name, struct error *error)
{
    const char *keys[] = {"connect_timeout",
                          "keepalives_idle",
                          "target_session_attrs",
                          "dbname",
                          "application_name",
                          "client_encoding",
                          NULL};
    const char *values[] = {"10", "30", "primary", server->conninfo, name, "UTF8", NULL};
    *session =
        (struct session){.pg = PQconnectdbParams(keys, values, true), .server = server->name};
    if (PQstatus(session->pg) != CONNECTION_OK)
        return fail(session, PQerrorMessage(session->pg), error);
    PQsetNoticeReceiver(session->pg, drop_notice, NULL);
    return true;
}

static bool read_backend(struct session *session, int64_t *backend, struct error *error)
{
    return session_run(session, SQL_SESSION_BACKEND, NULL, SETUP_TIMEOUT_MS, backend, error);
}

/* A pool of transactions soon gives two idle clients the same backend, or one client another. */
static bool check_own_backend(struct session *session, const struct cluster_server *server,
                              struct error *error)
{
    int64_t own;
    if (!read_backend(session, &own, error))
        return false;
    if (own == PQbackendPID(session->pg))
        return true;
    struct session other;
    bool valid = connect_to(&other, server, "feedd probe", error);
    for (int round = 0; valid && round < POOLER_PROBES; round++) {
        int64_t others;
        int64_t again;
        valid = read_backend(&other, &others, error) && read_backend(session, &again, error);
        if (valid && (others == own || again != own))
            valid = fail(session,
                         "this command needs a session of its own, which a pooler in transaction "
                         "mode does not give; connect directly, or through a pool of sessions",
                         error);
    }
    session_close(&other);
    return valid;
}

bool session_is_possible(const struct cluster_server *server, struct error *error)
{
    struct session probe;
    bool possible = connect_to(&probe, server, "feedd probe", error) &&
                    check_own_backend(&probe, server, error);
    session_close(&probe);
    return possible;
}

bool session_open(struct session *session, const struct cluster_server *server, struct error *error)
{
    if (!connect_to(session, server, "feedd session", error) ||
        !check_own_backend(session, server, error))
        return false;
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, schema_version());
    return session_run(session, SQL_SESSION_SETUP, &params, SETUP_TIMEOUT_MS, NULL, error);
}

bool session_open_alone(struct session *session, const struct cluster_server *server,
                        struct error *error)
{
    return session_open(session, server, error) &&
           session_run(session, SQL_SESSION_END_OTHERS, NULL, END_OTHERS_TIMEOUT_MS, NULL, error);
}

void session_close(struct session *session)
{
    PQfinish(session->pg);
    session->pg = NULL;
}

bool session_send(struct session *session, const char *sql, struct lio_pg_params *params,
                  struct error *error)
{
    session->lock_refused = false;
    struct lio_pg_params none = {0};
    if (params == NULL)
        params = &none;
    const char *values[LIO_PG_PARAMS_MAX];
    int sizes[LIO_PG_PARAMS_MAX];
    int formats[LIO_PG_PARAMS_MAX];
    for (int i = 0; i < LIO_PG_PARAMS_MAX; i++) {
        values[i] = params->values[i].data;
        sizes[i] = (int)params->values[i].size;
        formats[i] = BINARY;
    }
    bool sent = PQsendQueryParams(session->pg, sql, params->count, params->types, values, sizes,
                                  formats, BINARY);
    lio_pg_params_fini(params);
    return sent || fail(session, PQerrorMessage(session->pg), error);
}

bool session_send_script(struct session *session, const char *sql, struct error *error)
{
    session->lock_refused = false;
    return PQsendQuery(session->pg, sql) || fail(session, PQerrorMessage(session->pg), error);
}

bool session_copy(struct session *session, struct buf *data, bool last, struct error *error)
{
    bool sent = PQputCopyData(session->pg, data->data, (int)data->size) > 0 &&
                (!last || PQputCopyEnd(session->pg, NULL) > 0);
    data->size = 0;
    return sent || fail(session, PQerrorMessage(session->pg), error);
}

bool session_is_busy(struct session *session, int timeout_ms)
{
    struct pollfd socket = {.fd = PQsocket(session->pg), .events = POLLIN};
    poll(&socket, 1, timeout_ms);
    return PQconsumeInput(session->pg) && PQisBusy(session->pg);
}

/* Until PQgetResult() will not block. */
static bool await_result(struct session *session, int timeout_ms, struct error *error)
{
    while (PQisBusy(session->pg)) {
        struct pollfd socket = {.fd = PQsocket(session->pg), .events = POLLIN};
        if (poll(&socket, 1, timeout_ms) == 0)
            return fail(session, "the server did not answer in time", error);
        if (!PQconsumeInput(session->pg))
            return fail(session, PQerrorMessage(session->pg), error);
    }
    return true;
}

static bool check_result(struct session *session, const PGresult *result, struct error *error)
{
    if (PQresultStatus(result) != PGRES_FATAL_ERROR)
        return true;
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    session->lock_refused =
        sqlstate != NULL && (strcmp(sqlstate, "55P03") == 0 || strcmp(sqlstate, "40P01") == 0);
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    return fail(session, cause != NULL ? cause : PQerrorMessage(session->pg), error);
}

/* The commit can still fail after the rows have come. */
PGresult *session_receive(struct session *session, int timeout_ms, struct error *error)
{
    PGresult *last = NULL;
    while (await_result(session, timeout_ms, error)) {
        PGresult *result = PQgetResult(session->pg);
        if (result == NULL)
            return last;
        PQclear(last);
        last = result;
        if (PQresultStatus(result) == PGRES_COPY_IN)
            return result;
        if (!check_result(session, result, error))
            break;
    }
    PQclear(last);
    if (session->lock_refused && await_result(session, timeout_ms, error))
        PQclear(PQgetResult(session->pg)); /* the end of the answer */
    return NULL;
}

bool session_await(struct session *session, struct error *error)
{
    PGresult *rows = session_receive(session, SESSION_NO_TIMEOUT, error);
    bool answered = rows != NULL;
    PQclear(rows);
    return answered;
}

PGresult *session_query(struct session *session, const char *sql, struct lio_pg_params *params,
                        struct error *error)
{
    return session_send(session, sql, params, error)
               ? session_receive(session, SESSION_NO_TIMEOUT, error)
               : NULL;
}

bool session_run(struct session *session, const char *sql, struct lio_pg_params *params,
                 int timeout_ms, int64_t *number, struct error *error)
{
    if (!session_send(session, sql, params, error))
        return false;
    PGresult *rows = session_receive(session, timeout_ms, error);
    if (rows == NULL)
        return false;
    if (number != NULL)
        *number = PQntuples(rows) > 0 ? lio_pg_next_int(&(struct lio_pg_row){rows, 0, 0}) : 0;
    PQclear(rows);
    return true;
}
