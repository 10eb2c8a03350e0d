#include "files/store_lineage.h"

#include "store_lineage.sql.h"

static void read_lineage(struct lio_pg_row *row, void *result)
{
    struct lineage *lineage = result;
    lineage->number = lio_pg_next_int(row);
    hash_parse(lio_pg_next_text(row), &lineage->present);
    hash_parse(lio_pg_next_text(row), &lineage->former);
    lineage->is_pending = lio_pg_next_bool(row);
    lineage->is_noted = lio_pg_next_bool(row);
}

void lineage_load(struct store *store, struct lineage *lineage, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LOAD_LINEAGE, STORE_WRITE, read_lineage};
    *lineage = (struct lineage){0};
    store_call(store, STORE_HOME, &statement, NULL, lineage, done, context);
}

void lineage_note_mark(struct store *store, const struct lineage *lineage, done_fn *done,
                       void *context)
{
    static const struct statement statement = {SQL_NOTE_STORE_MARK, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, lineage->present.hex);
    store_call(store, STORE_HOME, &statement, &params, NULL, done, context);
}
