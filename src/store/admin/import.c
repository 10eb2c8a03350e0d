#include "store/admin/import.h"

#include "feed/id.h"
#include "import.sql.h"
#include "store/admin/wait.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

bool import_read_time(struct store *store, int64_t *unix_ms, struct error *error)
{
    return store_read(store, STORE_HOME, SQL_IMPORT_NOW, NULL, rows_read_number, unix_ms, error);
}

PGresult *import_read_dates(struct store *store, struct lio_pg_params *params,
                            enum choice day_first, struct error *error)
{
    lio_pg_add_int(params, day_first);
    return store_wait(store, STORE_HOME, SQL_IMPORT_READ_DATES, params, error);
}

bool import_count_new_follows(struct store *store, int64_t user, const struct numbers *followees,
                              int64_t *count, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    rows_add_numbers(&params, followees);
    return store_read_by_map(store, store_node_of_user(store, user), SQL_IMPORT_COUNT_NEW_FOLLOWS,
                             &params, rows_read_number, count, error);
}

static void read_holder(struct lio_pg_row *row, void *result)
{
    struct key_holder *holder = result;
    holder->is_known = true;
    holder->post = lio_pg_next_int(row);
    holder->is_live = lio_pg_next_bool(row);
}

void import_find_key(struct store *store, int64_t author, const char *key,
                     struct key_holder *holder, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_IMPORT_FIND_KEYS, STORE_LOOKUP, read_holder}, 1, 1, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){{author}, {key}}, holder, done,
                        context);
}

static void read_offset(struct lio_pg_row *row, void *result)
{
    struct numbers *times = result;
    int64_t ordinal = lio_pg_next_int(row);
    int64_t unix_ms = lio_pg_next_int(row);
    times->items[ordinal - 1] = id_for_import(unix_ms, lio_pg_next_int(row));
}

static bool reserve_ids(struct store *store, const struct numbers *ids, struct error *error)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *times = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *offsets = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < ids->count; i++) {
        if (id_is_imported(ids->items[i])) {
            lio_pg_push_int(times, id_time_ms(ids->items[i]));
            lio_pg_push_int(offsets, id_import_offset(ids->items[i]));
        }
    }
    return store_execute(store, STORE_HOME, SQL_IMPORT_RESERVE_OFFSETS, &params, error);
}

bool import_take_ids(struct store *store, const struct numbers *reserved, struct numbers *times,
                     struct error *error)
{
    if (!reserve_ids(store, reserved, error))
        return false;
    struct lio_pg_params params = {0};
    rows_add_numbers(&params, times);
    return store_read(store, STORE_HOME, SQL_IMPORT_TAKE_OFFSETS, &params, read_offset, times,
                      error);
}

void import_add_deleted_key(struct store *store, int64_t author, const char *key,
                            enum write_outcome *outcome, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_IMPORT_DELETED_KEYS, STORE_WRITE, outcome_read}, 1, 1, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){{author}, {key}}, outcome,
                        done, context);
}

void import_analyze(struct store *store, int node, done_fn *done, void *context)
{
    static const struct statement analyze = {SQL_IMPORT_ANALYZE, STORE_WRITE, NULL};
    store_call(store, node, &analyze, NULL, NULL, done, context);
}
