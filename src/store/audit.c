#include "store/audit.h"

#include <stdio.h>

#include "audit.sql.h"

static PGresult *ask_about(struct store *store, int64_t user, const char *sql, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    return store_wait(store, store_node_of_user(store, user), sql, &params, error);
}

/* Adds the number in each row, and frees the rows. False if there are none because of a failure. */
static bool take_numbers(PGresult *rows, struct numbers *numbers)
{
    if (rows == NULL)
        return false;
    for (int i = 0; i < PQntuples(rows); i++)
        numbers_add(numbers, lio_pg_next_int(&(struct lio_pg_row){rows, i, 0}));
    PQclear(rows);
    return true;
}

bool audit_read_name(struct store *store, struct user *user, struct error *error)
{
    PGresult *rows = ask_about(store, user->number, SQL_AUDIT_NAME, error);
    if (rows == NULL)
        return false;
    snprintf(user->name, sizeof user->name, "%s",
             PQntuples(rows) > 0 ? lio_pg_next_text(&(struct lio_pg_row){rows, 0, 0}) : "");
    PQclear(rows);
    return true;
}

bool audit_read_feed(struct store *store, int64_t reader, int64_t highest, int64_t depth,
                     struct numbers *ids, struct error *error)
{
    struct numbers authors = {0};
    bool read = take_numbers(ask_about(store, reader, SQL_AUDIT_AUTHORS, error), &authors);
    for (int node = 0; read && node < store_server_count(store); node++) {
        struct lio_pg_params params = {0};
        struct lio_pg_bytes *local_authors = lio_pg_add_int_array(&params);
        for (size_t i = 0; i < authors.count; i++)
            if (store_node_of_user(store, authors.items[i]) == node)
                lio_pg_push_int(local_authors, authors.items[i]);
        lio_pg_add_int(&params, highest);
        lio_pg_add_int(&params, depth);
        read = take_numbers(store_wait(store, node, SQL_AUDIT_POSTS, &params, error), ids);
    }
    numbers_fini(&authors);
    numbers_sort(ids);
    if (ids->count > (size_t)depth)
        numbers_drop_first(ids, ids->count - (size_t)depth);
    return read;
}

bool audit_read_last_change(struct store *store, int64_t reader, int64_t *id, struct error *error)
{
    PGresult *rows = ask_about(store, reader, SQL_AUDIT_LAST_CHANGE, error);
    if (rows == NULL)
        return false;
    *id = lio_pg_next_int(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}
