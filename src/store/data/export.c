#include "store/data/export.h"

#include <stdio.h>

#include "export.sql.h"
#include "store/pg/routed.h"

static void read_numbers(struct lio_pg_row *row, void *result)
{
    struct export_rows *rows = result;
    struct export_row *item = &rows->items[rows->count++];
    item->key.number = lio_pg_next_int(row);
    for (int i = 0; row->column < PQnfields(row->rows); i++)
        item->values[i] = lio_pg_next_int(row);
}

static void read_text(struct lio_pg_row *row, void *result)
{
    struct export_rows *rows = result;
    struct export_row *item = &rows->items[rows->count++];
    snprintf(item->key.text, sizeof item->key.text, "%s", lio_pg_next_text(row));
    item->values[0] = lio_pg_next_int(row);
}

void export_list(struct store *store, int64_t user, enum export_kind kind,
                 const struct export_cursor *after, struct export_rows *rows, done_fn *done,
                 void *context)
{
    static const struct statement statements[] = {
        [EXPORT_POSTS] = {SQL_EXPORT_POSTS, STORE_SCAN, read_numbers},
        [EXPORT_LIKES] = {SQL_EXPORT_LIKES, STORE_SCAN, read_numbers},
        [EXPORT_RELATIONS] = {SQL_EXPORT_RELATIONS, STORE_SCAN, read_numbers},
        [EXPORT_KEYS] = {SQL_EXPORT_KEYS, STORE_SCAN, read_text},
    };
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    if (kind == EXPORT_KEYS)
        lio_pg_add_text(&params, after->text);
    else
        lio_pg_add_int(&params, after->number);
    lio_pg_add_int(&params, EXPORT_ROWS_MAX);
    routed_call(store, user, &statements[kind], &params, rows, done, context);
}
