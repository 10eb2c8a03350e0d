#include "store/cluster/current_move.h"

#include "current_move.sql.h"
#include "store/pg/rows.h"

static void read_move(struct lio_pg_row *row, void *result)
{
    struct move *move = result;
    move->version = lio_pg_next_int(row);
    move->source = (int)lio_pg_next_int(row);
    move->target = (int)lio_pg_next_int(row);
    move->shards.count = 0;
    rows_next_numbers(row, &move->shards);
    move->subscription = lio_pg_next_int(row);
    move->switched = lio_pg_next_bool(row);
}

void current_move_read(struct store *store, struct move *move, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_CURRENT_MOVE_READ, STORE_LOOKUP, read_move};
    move->version = 0;
    store_call(store, STORE_HOME, &statement, NULL, move, done, context);
}
