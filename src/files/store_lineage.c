#include "files/store_lineage.h"

#include <xxhash.h>

#include "store_lineage.sql.h"

static int64_t home_address(const struct store *store)
{
    const char *conninfo = store_cluster(store)->servers[STORE_HOME].conninfo;
    return (int64_t)XXH3_64bits(conninfo, strlen(conninfo));
}

static void read_lineage(struct lio_pg_row *row, void *result)
{
    struct lineage *lineage = result;
    lineage->number = lio_pg_next_int(row);
    hash_parse(lio_pg_next_text(row), &lineage->present);
    hash_parse(lio_pg_next_text(row), &lineage->former);
    lineage->is_vouched = lio_pg_next_bool(row);
    lineage->is_in_place = lio_pg_next_bool(row);
    lineage->has_waited = lio_pg_next_bool(row);
    lineage->is_pending = lio_pg_next_bool(row);
    lineage->is_noted = lio_pg_next_bool(row);
}

void lineage_load(struct store *store, struct lineage *lineage, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LOAD_LINEAGE, STORE_WRITE, read_lineage};
    *lineage = (struct lineage){0};
    store_call_with(store, STORE_HOME, &statement, home_address(store), lineage, done, context);
}

void lineage_note_mark(struct store *store, const struct lineage *lineage, done_fn *done,
                       void *context)
{
    static const struct statement statement = {SQL_NOTE_STORE_MARK, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, lineage->present.hex);
    lio_pg_add_int(&params, home_address(store));
    store_call(store, STORE_HOME, &statement, &params, NULL, done, context);
}
