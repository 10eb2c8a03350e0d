/*
 * One blocking connection, for a tool's work that needs a lock or a snapshot to last for several
 * statements. Unlike a store's, it is never replaced behind the caller's back.
 */
#pragma once

#include "store/pg/store.h"

/* Zero is a closed one. */
struct session {
    PGconn *pg;
    const char *server;
};

/* `server` must outlive the session. Close it even if this fails. */
bool session_open(struct session *session, const struct cluster_server *server,
                  struct error *error);
void session_close(struct session *session);

/* `params` may be NULL, and is left empty. */
bool session_send(struct session *session, const char *sql, struct lio_pg_params *params,
                  struct error *error);

/* NULL on failure, after which the session is good only for closing. Else PQclear() it. */
PGresult *session_receive(struct session *session, int timeout_ms, struct error *error);

/* Both at once. `number` may be NULL; else it gets the first value, or 0 without one. */
bool session_run(struct session *session, const char *sql, struct lio_pg_params *params,
                 int timeout_ms, int64_t *number, struct error *error);
