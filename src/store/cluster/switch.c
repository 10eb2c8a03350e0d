#include "store/cluster/switch.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "store/pg/rows.h"
#include "switch.sql.h"

struct switching {
    struct store *store;
    int64_t version; /* 0 if no move awaits its switch */
    int source;
    int target;
    struct numbers shards;
    int64_t source_clock; /* 0 until the source has handed them over */
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct switching *op = context;
    op->done(op->context, error);
    numbers_fini(&op->shards);
    free(op);
}

static void on_taken_over(void *context, const struct error *error)
{
    static const struct statement statement = {SQL_SWITCH_MAP, STORE_WRITE, NULL};
    struct switching *op = context;
    crash_point("move.taken_over");
    if (error != NULL)
        end(op, error);
    else
        store_call_with(op->store, STORE_HOME, &statement, op->version, NULL, end, op);
}

static void on_source_read(void *context, const struct error *error)
{
    static const struct statement statement = {SQL_SWITCH_TARGET, STORE_WRITE, NULL};
    struct switching *op = context;
    if (op->source_clock == 0) {
        end(op, error);
        return;
    }
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, op->version);
    rows_add_numbers(&params, &op->shards);
    lio_pg_add_int(&params, op->source_clock);
    store_call(op->store, op->target, &statement, &params, NULL, on_taken_over, op);
}

static void on_move_read(void *context, const struct error *error)
{
    static const struct statement statement = {SQL_SWITCH_READ_SOURCE, STORE_LOOKUP,
                                               rows_read_number};
    struct switching *op = context;
    if (op->version == 0)
        end(op, error);
    else
        store_call_with(op->store, op->source, &statement, op->version, &op->source_clock,
                        on_source_read, op);
}

static void read_move(struct lio_pg_row *row, void *result)
{
    struct switching *op = result;
    op->version = lio_pg_next_int(row);
    op->source = (int)lio_pg_next_int(row);
    op->target = (int)lio_pg_next_int(row);
    rows_next_numbers(row, &op->shards);
}

void switch_finish(struct store *store, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SWITCH_READ_MOVE, STORE_LOOKUP, read_move};
    struct switching *op = mem_new(sizeof *op);
    *op = (struct switching){.store = store, .done = done, .context = context};
    store_call(store, STORE_HOME, &statement, NULL, op, on_move_read, op);
}
