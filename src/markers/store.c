#include "markers/store.h"

#include "store.sql.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

static const struct sharded_table tables[] = {
    {.name = "markers", .erased_by = "owner"},
    {0},
};

const struct schema markers_schema = {.tables = tables, .routines = SQL_ROUTINES_MARKERS};

void markers_load(struct store *store, int64_t user, int64_t *last_read, done_fn *done,
                  void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_MARKERS, STORE_LOOKUP, rows_read_number}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {user}};
    batch_call_for_user(store, &statement, &arguments, last_read, done, context);
}

void markers_move(struct store *store, int64_t user, int64_t last_read, enum write_outcome *outcome,
                  done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_MOVE_MARKERS, STORE_WRITE, outcome_read}, 2, 0, WRITE_GAP_MS};
    struct batch_arguments arguments = {.numbers = {user, last_read}};
    batch_call_for_user(store, &statement, &arguments, outcome, done, context);
}
