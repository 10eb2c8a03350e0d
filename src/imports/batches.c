#include "imports/batches.h"

#include <stdlib.h>

#include "base/mem.h"
#include "batches.sql.h"
#include "store/pg/rows.h"

void import_batch_fini(struct import_batch *batch)
{
    numbers_fini(&batch->numbers);
    free(batch->json);
    *batch = (struct import_batch){0};
}

void import_take_over(struct store *store, bool forced, bool *taken, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_TAKE_OVER_IMPORT, STORE_WRITE, rows_read_flag};
    store_call_with(store, STORE_HOME, &statement, forced, taken, done, context);
}

static void read_batch(struct lio_pg_row *row, void *result)
{
    struct import_batch *batch = result;
    batch->serial = lio_pg_next_int(row);
    batch->stage = (enum import_stage)lio_pg_next_int(row);
    batch->shard = (int)lio_pg_next_int(row);
    rows_next_numbers(row, &batch->numbers);
    batch->json = mem_copy_string(lio_pg_next_text(row));
    batch->taken_over = lio_pg_next_bool(row);
}

/* In the lane of lookups, so that it does not wait behind the home server's own batch. */
void import_next_batch(struct store *store, int node, struct import_batch *batch, done_fn *done,
                       void *context)
{
    static const struct statement statement = {SQL_NEXT_IMPORT_BATCH, STORE_LOOKUP, read_batch};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, batch->serial);
    rows_add_shards(&params, store_cluster(store), node);
    import_batch_fini(batch);
    store_call(store, STORE_HOME, &statement, &params, batch, done, context);
}

static void add_to_tally(struct lio_pg_row *row, void *result)
{
    struct import_tally *tally = result;
    tally->follows += lio_pg_next_int(row);
    tally->sides += lio_pg_next_int(row);
    tally->has_follows = true;
}

/* The numbers are runs of an owner, a count, and so many times other, following and followed. */
static void add_sides(struct lio_pg_params *params, const struct numbers *numbers)
{
    struct lio_pg_bytes *owners = lio_pg_add_int_array(params);
    struct lio_pg_bytes *others = lio_pg_add_int_array(params);
    struct lio_pg_bytes *followings = lio_pg_add_int_array(params);
    struct lio_pg_bytes *followeds = lio_pg_add_int_array(params);
    for (size_t at = 0; at + 2 <= numbers->count;) {
        int64_t owner = numbers->items[at++];
        for (int64_t left = numbers->items[at++]; left > 0 && at + 3 <= numbers->count; left--) {
            lio_pg_push_int(owners, owner);
            lio_pg_push_int(others, numbers->items[at++]);
            lio_pg_push_int(followings, numbers->items[at++]);
            lio_pg_push_int(followeds, numbers->items[at++]);
        }
    }
}

void import_write_batch(struct store *store, const struct import_batch *batch,
                        struct import_tally *tally, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_APPLY_IMPORT, STORE_WRITE, add_to_tally};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, batch->stage);
    lio_pg_add_int(&params, batch->shard);
    lio_pg_add_text(&params, batch->json);
    add_sides(&params, &batch->numbers);
    store_call(store, store_cluster(store)->node_of_shard[batch->shard], &statement, &params, tally,
               done, context);
}

void import_end(struct store *store, bool *more, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_END_IMPORT, STORE_WRITE, rows_read_flag};
    store_call(store, STORE_HOME, &statement, NULL, more, done, context);
}
