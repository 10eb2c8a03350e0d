#include "store/log/tick.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"
#include "tick.sql.h"

static void read_changes(struct lio_pg_row *row, struct changes *changes)
{
    size_t size;
    const char *packed = lio_pg_next_bytes(row, &size);
    changes->count = size / (3 * sizeof(int64_t));
    changes->items = mem_new_array(changes->count, sizeof *changes->items);
    for (size_t i = 0; i < changes->count; i++, packed += 3 * sizeof(int64_t))
        changes->items[i] = (struct change){(enum change_kind)be64_load(packed),
                                            be64_load(packed + 8), be64_load(packed + 16)};
}

static void read_tick(struct lio_pg_row *row, void *result)
{
    struct tick *tick = result;
    tick->cluster = lio_pg_next_int(row);
    tick->node = lio_pg_next_int(row);
    tick->schema_version = lio_pg_next_int(row);
    tick->map_version = lio_pg_next_int(row);
    tick->clock = lio_pg_next_int(row);
    tick->oldest_open = lio_pg_next_int(row);
    tick->outbox_rows = lio_pg_next_int(row);
    tick->log_floor = lio_pg_next_int(row);
    tick->own_map_version = lio_pg_next_int(row);
    read_changes(row, &tick->changes);
    rows_next_numbers(row, &tick->subtotals);
    rows_next_numbers(row, &tick->reader_changes);
    tick->pending_due = lio_pg_next_bool(row);
    rows_next_numbers(row, &tick->marked_users);
    tick->has_fsync = lio_pg_next_bool(row);
    tick->listeners_lag = lio_pg_next_bool(row);
    tick->namespace = lio_pg_next_int(row);
    tick->epoch = lio_pg_next_int(row);
    tick->catch_up_request = lio_pg_next_int(row);
    tick->settings_version = lio_pg_next_int(row);
    tick->settings = mem_copy_string(lio_pg_next_text(row));
}

void tick_read(struct store *store, int node, const struct tick_request *request, struct tick *tick,
               done_fn *done, void *context)
{
    static const struct statement statement = {SQL_READ_TICK, STORE_LOOKUP, read_tick};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, request->position);
    lio_pg_add_int(&params, request->settled);
    lio_pg_add_int(&params, request->settings_version);
    lio_pg_add_int(&params, TICK_MARKS_MAX);
    store_call(store, node, &statement, &params, tick, done, context);
}

void tick_fini(struct tick *tick)
{
    free(tick->changes.items);
    numbers_fini(&tick->subtotals);
    numbers_fini(&tick->reader_changes);
    numbers_fini(&tick->marked_users);
    free(tick->settings);
    *tick = (struct tick){0};
}

void tick_read_schema_version(struct store *store, int node, int64_t *version, done_fn *done,
                              void *context)
{
    static const struct statement statement = {SQL_READ_SCHEMA_VERSION, STORE_LOOKUP,
                                               rows_read_number};
    store_call(store, node, &statement, NULL, version, done, context);
}

static void read_snapshot(struct lio_pg_row *row, void *result)
{
    struct tick_snapshot *snapshot = result;
    rows_next_numbers(row, &snapshot->pulled);
    rows_next_numbers(row, &snapshot->user_states);
    snapshot->last_release = lio_pg_next_int(row);
}

void tick_read_snapshot(struct store *store, int node, size_t limit, struct tick_snapshot *snapshot,
                        done_fn *done, void *context)
{
    static const struct statement statement = {SQL_READ_SNAPSHOT, STORE_LOOKUP, read_snapshot};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, (int64_t)limit);
    store_call_by_map(store, node, &statement, &params, snapshot, done, context);
}

static void read_replay(struct lio_pg_row *row, void *result)
{
    struct replay *replay = result;
    replay->incomplete |= lio_pg_next_bool(row);
    rows_next_numbers(row, &replay->changes);
}

void tick_replay(struct store *store, int64_t position, int64_t reader, size_t limit,
                 struct replay *replay, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_REPLAY_CHANGES, STORE_SCAN, read_replay};
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, position);
        lio_pg_add_int(&params, reader);
        lio_pg_add_int(&params, (int64_t)limit);
        store_call(store, node, &statement, &params, replay, join_done, join_add(join));
    }
}

void tick_log_pending(struct store *store, int node, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOG_PENDING_CHANGES, STORE_WRITE, NULL}, 1, 0, NO_GAP};
    batch_call(store, node, &statement, &(struct batch_arguments){0}, NULL, done, context);
}

void tick_raise_clock(struct store *store, int node, int64_t id, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_RAISE_CLOCK_OF_SERVER, STORE_WRITE, NULL};
    store_call_with(store, node, &statement, id, NULL, done, context);
}

void tick_witness_time(struct store *store, int node, int64_t unix_ms, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_WITNESS_TIME, STORE_WRITE, NULL};
    store_call_with(store, node, &statement, unix_ms, NULL, done, context);
}

void tick_sweep(struct store *store, int node, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SWEEP, STORE_SCAN, NULL};
    store_call(store, node, &statement, NULL, NULL, done, context);
}
