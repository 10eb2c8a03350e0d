/*
 * One blocking connection, for a tool's work that needs a lock or a snapshot to last for several
 * statements. Unlike a store's, it is never replaced behind the caller's back.
 */
#pragma once

#include "base/buf.h"
#include "store/pg/store.h"

enum {
    SESSION_NO_TIMEOUT = -1,
};

/* Zero is a closed one. */
struct session {
    PGconn *pg;
    const char *server;
    bool lock_refused; /* the last statement failed by a lock timeout or a deadlock */
};

/* Fails behind a pooler that keeps no sessions, as session_open() does. */
bool session_is_possible(const struct cluster_server *server, struct error *error);

/* `server` must outlive the session. Close it even if this fails. */
bool session_open(struct session *session, const struct cluster_server *server,
                  struct error *error);
void session_close(struct session *session);

/* Also ends the database's other sessions, which a run that was killed may have left at work. The
 * caller holds the admin lock. */
bool session_open_alone(struct session *session, const struct cluster_server *server,
                        struct error *error);

/* `params` may be NULL, and is left empty. */
bool session_send(struct session *session, const char *sql, struct lio_pg_params *params,
                  struct error *error);

/* Any number of statements, which are one transaction. */
bool session_send_script(struct session *session, const char *sql, struct error *error);

/* Sends and empties `data`, for a COPY FROM STDIN. After the `last`, wait for its answer. */
bool session_copy(struct session *session, struct buf *data, bool last, struct error *error);

/* Waits at most this long for the answer, and tells whether it is still to come. */
bool session_is_busy(struct session *session, int timeout_ms);

/* Waits for the answer however long it takes, where the rows do not matter. */
bool session_await(struct session *session, struct error *error);

/* NULL on failure, after which the session is good only for closing, unless `lock_refused`. Else
 * PQclear() it. */
PGresult *session_receive(struct session *session, int timeout_ms, struct error *error);

/* Sends, and receives however long it takes. */
PGresult *session_query(struct session *session, const char *sql, struct lio_pg_params *params,
                        struct error *error);

/* Sends and receives. `number` may be NULL; else it gets the first value, or 0 without one. */
bool session_run(struct session *session, const char *sql, struct lio_pg_params *params,
                 int timeout_ms, int64_t *number, struct error *error);
