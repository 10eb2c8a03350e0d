#include "store/tick.h"

#include <math.h>
#include <stdlib.h>

#include "base/mem.h"
#include "store/rows.h"
#include "tick.sql.h"

static void read_tick(struct lio_pg_row *row, void *result)
{
    struct tick *tick = result;
    tick->cluster = lio_pg_next_int(row);
    tick->node = lio_pg_next_int(row);
    tick->schema_version = lio_pg_next_int(row);
    tick->clock = lio_pg_next_int(row);
    tick->oldest_open = lio_pg_next_int(row);
    tick->outbox_rows = lio_pg_next_int(row);
    tick->log_floor = lio_pg_next_int(row);
    rows_next_numbers(row, &tick->pulled);
    rows_next_numbers(row, &tick->changed_posts);
    rows_next_numbers(row, &tick->marked_users);
    tick->epoch = lio_pg_next_int(row);
    tick->roll_call = lio_pg_next_int(row);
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
    numbers_fini(&tick->pulled);
    numbers_fini(&tick->changed_posts);
    numbers_fini(&tick->marked_users);
    free(tick->settings);
    *tick = (struct tick){0};
}

void tick_read_pulled(struct store *store, int node, size_t limit, struct numbers *pulled,
                      done_fn *done, void *context)
{
    static const struct statement statement = {SQL_READ_PULLED, STORE_LOOKUP, rows_read_numbers};
    store_call_with(store, node, &statement, (int64_t)limit, pulled, done, context);
}

void tick_raise_clock(struct store *store, int node, int64_t id, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_RAISE_CLOCK_OF_SERVER, STORE_WRITE, NULL};
    store_call_with(store, node, &statement, id, NULL, done, context);
}

void tick_sweep(struct store *store, int node, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SWEEP, STORE_SCAN, NULL};
    store_call(store, node, &statement, NULL, NULL, done, context);
}

void tick_report(struct store *store, const struct process_report *report, done_fn *done,
                 void *context)
{
    static const struct statement statement = {SQL_REPORT_PROCESS, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, report->id);
    lio_pg_add_text(&params, report->role);
    lio_pg_add_text(&params, report->host);
    lio_pg_add_int(&params, report->pid);
    lio_pg_add_text(&params, FEEDD_VERSION);
    lio_pg_add_text(&params, report->url);
    lio_pg_add_text(&params, report->fingerprints);
    lio_pg_add_int(&params, report->settings_version);
    lio_pg_add_int(&params, report->settled);
    lio_pg_add_int(&params, report->roll_call);
    lio_pg_add_int(&params, llround(report->traffic.seconds * 1000));
    lio_pg_add_int(&params, llround(report->traffic.pages));
    lio_pg_add_int(&params, llround(report->traffic.posts));
    store_call(store, STORE_HOME, &statement, &params, NULL, done, context);
}

void tick_sign_off(struct store *store, int64_t process, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SIGN_OFF, STORE_WRITE, NULL};
    store_call_with(store, STORE_HOME, &statement, process, NULL, done, context);
}
