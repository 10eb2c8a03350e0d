#include "store/admin/replace.h"

#include <stdio.h>

#include "replace.sql.h"
#include "store/pg/conninfo.h"

static bool execute(struct session *session, const char *sql, struct error *error)
{
    return session_run(session, sql, NULL, SESSION_NO_TIMEOUT, NULL, error);
}

static bool find_unlisted(struct session *session, const struct settings *settings,
                          struct occupant *occupant, struct error *error)
{
    PGresult *rows = session_query(session, SQL_REPLACE_LIST_SERVERS, NULL, error);
    if (rows == NULL)
        return false;
    for (int i = 0; i < PQntuples(rows); i++) {
        const char *name = lio_pg_next_text(&(struct lio_pg_row){rows, i, 0});
        if (conninfo_choose(settings, name, NULL, &(struct error){0}) == NULL)
            snprintf(occupant->unlisted, sizeof occupant->unlisted, "%s", name);
    }
    PQclear(rows);
    return true;
}

bool replace_inspect(struct session *session, const struct settings *settings,
                     struct occupant *occupant, struct error *error)
{
    int64_t exists;
    if (!session_run(session, SQL_REPLACE_HAS_SCHEMA, NULL, SESSION_NO_TIMEOUT, &exists, error))
        return false;
    *occupant = (struct occupant){.exists = exists != 0};
    if (!occupant->exists)
        return true;
    PGresult *rows = session_query(session, SQL_REPLACE_READ_OCCUPANT, NULL, error);
    if (rows == NULL)
        return false;
    if (PQntuples(rows) > 0) {
        struct lio_pg_row row = {rows, 0, 0};
        occupant->cluster_id = lio_pg_next_int(&row);
        occupant->has_users = lio_pg_next_bool(&row);
        occupant->is_running = lio_pg_next_bool(&row);
        occupant->is_moving = lio_pg_next_bool(&row);
    }
    PQclear(rows);
    return find_unlisted(session, settings, occupant, error);
}

bool replace_set_aside(struct session *session, struct error *error)
{
    return execute(session, SQL_REPLACE_SET_ASIDE, error);
}

bool replace_undo(struct session *session, bool existed, struct error *error)
{
    return execute(session, SQL_REPLACE_DROP_SCHEMA, error) &&
           (!existed || execute(session, SQL_REPLACE_PUT_BACK, error));
}

static bool enter(struct session *session, const char *schema, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, schema);
    return session_run(session, SQL_REPLACE_ENTER, &params, SESSION_NO_TIMEOUT, NULL, error);
}

bool replace_read_restrictions(struct session *session, int64_t cluster_id,
                               struct restrictions *list, struct error *error)
{
    PGresult *rows = session_query(session, SQL_REPLACE_LIST_ASIDE, NULL, error);
    bool read = rows != NULL;
    for (int i = 0; read && i < PQntuples(rows); i++)
        read = enter(session, lio_pg_next_text(&(struct lio_pg_row){rows, i, 0}), error) &&
               restrictions_read(session, cluster_id, list, error);
    PQclear(rows);
    return read && enter(session, "feedd", error);
}

bool replace_address(struct session *home, const struct cluster_server *server, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, server->name);
    lio_pg_add_text(&params, server->conninfo);
    return session_run(home, SQL_REPLACE_ADDRESS, &params, SESSION_NO_TIMEOUT, NULL, error);
}

bool replace_settle(struct session *session, struct error *error)
{
    return execute(session, SQL_REPLACE_FORGET_PROCESSES, error) &&
           execute(session, SQL_REPLACE_ANALYZE, error);
}

bool replace_drop_aside(struct session *session, struct error *error)
{
    return execute(session, SQL_REPLACE_DROP_ASIDE, error);
}
