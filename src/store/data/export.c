#include "store/data/export.h"

#include <stdio.h>

#include "export.sql.h"
#include "store/pg/routed.h"

static void read_numbers(struct lio_pg_row *row, void *result)
{
    struct holdings *part = result;
    struct holding *holding = &part->items[part->count++];
    holding->key = lio_pg_next_int(row);
    for (int i = 0; row->column < PQnfields(row->rows); i++)
        holding->values[i] = lio_pg_next_int(row);
}

static void read_text(struct lio_pg_row *row, void *result)
{
    struct holdings *part = result;
    struct holding *holding = &part->items[part->count++];
    snprintf(holding->text, sizeof holding->text, "%s", lio_pg_next_text(row));
}

void holdings_read_next(struct store *store, int64_t user, enum holding_kind kind,
                        struct holdings *part, done_fn *done, void *context)
{
    static const struct statement statements[HOLDING_KINDS] = {
        [HOLDING_POST] = {SQL_HELD_POSTS, STORE_SCAN, read_numbers},
        [HOLDING_LIKE] = {SQL_HELD_LIKES, STORE_SCAN, read_numbers},
        [HOLDING_RELATION] = {SQL_HELD_RELATIONS, STORE_SCAN, read_numbers},
        [HOLDING_DELETED_KEY] = {SQL_HELD_DELETED_KEYS, STORE_SCAN, read_text},
    };
    const struct holding *last = part->count > 0 ? &part->items[part->count - 1] : NULL;
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    if (kind == HOLDING_DELETED_KEY)
        lio_pg_add_text(&params, last != NULL ? last->text : "");
    else
        lio_pg_add_int(&params, last != NULL ? last->key : INT64_MIN);
    lio_pg_add_int(&params, HOLDINGS_MAX);
    part->count = 0;
    routed_call(store, user, &statements[kind], &params, part, done, context);
}
