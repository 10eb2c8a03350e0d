#include "feedctl/files/inventory.h"

#include "inventory.sql.h"

static bool visit_rows(const PGresult *rows, chunk_visitor *visit, void *context,
                       struct error *error)
{
    for (int i = 0; i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        struct owned_chunk owned;
        hash_parse(lio_pg_next_text(&row), &owned.chunk.hash);
        owned.chunk.generation = lio_pg_next_int(&row);
        owned.chunk.size = lio_pg_next_int(&row);
        owned.owner = lio_pg_next_text(&row);
        if (!visit(context, &owned, error))
            return false;
    }
    return true;
}

bool inventory_walk(struct session *session, chunk_visitor *visit, void *context,
                    struct error *error)
{
    bool going = session_run(session, SQL_INVENTORY_OPEN, NULL, SESSION_NO_TIMEOUT, NULL, error);
    for (bool has_more = going; going && has_more;) {
        PGresult *rows = session_query(session, SQL_INVENTORY_FETCH, NULL, error);
        going = rows != NULL && visit_rows(rows, visit, context, error);
        has_more = PQntuples(rows) > 0;
        PQclear(rows);
    }
    return going;
}

bool inventory_stop_collector(struct session *session, struct error *error)
{
    return session_send_script(session, SQL_INVENTORY_STOP_COLLECTOR, error) &&
           session_await(session, error);
}

bool inventory_is_held(struct session *session, const struct chunk *chunk, bool *is_held,
                       struct error *error)
{
    struct lio_pg_params params = {0};
    int64_t count = 0;
    lio_pg_add_int(&params, hash_number(&chunk->hash));
    lio_pg_add_text(&params, chunk->hash.hex);
    lio_pg_add_int(&params, chunk->generation);
    bool is_read =
        session_run(session, SQL_INVENTORY_IS_HELD, &params, SESSION_NO_TIMEOUT, &count, error);
    *is_held = count > 0;
    return is_read;
}
