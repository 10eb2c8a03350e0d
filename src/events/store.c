#include "events/store.h"

#include <stdlib.h>

#include "base/mem.h"
#include "events/types.h"
#include "schema.sql.h"
#include "store.sql.h"
#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"

static int64_t kept_kinds(const struct settings *settings)
{
    int64_t kinds;
    event_types_parse(settings->events.types, &kinds, &(struct error){0});
    return kinds;
}

static const struct migration migrations[] = {{12, "add events", SQL_EVENTS_MIGRATION, NULL}, {0}};
static const struct sharded_table tables[] = {{.name = "events"}, {0}};
static const struct act_listener listener = {"log_events", .takes_ids = true, .kinds = kept_kinds};

const struct schema events_schema = {migrations, tables, SQL_EVENTS_ROUTINES, &listener};

static void read_event(struct lio_pg_row *row, void *result)
{
    struct event_rows *rows = result;
    rows->items = mem_resize(rows->items, rows->count + 1, sizeof *rows->items);
    struct event *event = &rows->items[rows->count++];
    event->id = lio_pg_next_int(row);
    event->kind = lio_pg_next_int(row);
    event->actor = lio_pg_next_int(row);
    event->other = lio_pg_next_int(row);
    event->post = lio_pg_next_int(row);
    event->details = mem_copy_string(lio_pg_next_text(row));
}

void event_rows_fini(void *rows)
{
    struct event_rows *events = rows;
    for (size_t i = 0; i < events->count; i++)
        free(events->items[i].details);
    free(events->items);
    *events = (struct event_rows){0};
}

void events_list(struct store *store, int64_t after, int64_t through, size_t limit,
                 struct event_rows *rows, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_EVENTS, STORE_LOOKUP, read_event}, 3, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {after, through, (int64_t)limit}};
    batch_call_everywhere(store, &statement, &arguments, event_rows_fini, rows, done, context);
}

void events_read_floor(struct store *store, int64_t *floor, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_READ_EVENT_FLOOR, STORE_LOOKUP,
                                               rows_read_number};
    store_call(store, STORE_HOME, &statement, NULL, floor, done, context);
}

static void read_batch(struct lio_pg_row *row, void *result)
{
    struct expired_batch *batch = result;
    batch->last = lio_pg_next_int(row);
    batch->is_full = lio_pg_next_bool(row);
}

void events_find_expired(struct store *store, int node, int64_t keep_ms,
                         struct expired_batch *batch, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_FIND_EXPIRED_EVENTS, STORE_LOOKUP, read_batch};
    store_call_with(store, node, &statement, keep_ms, batch, done, context);
}

void events_raise_floor(struct store *store, int64_t wanted, bool spares_undelivered,
                        int64_t *floor, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_RAISE_EVENT_FLOOR, STORE_WRITE,
                                               rows_read_number};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, wanted);
    lio_pg_add_bool(&params, spares_undelivered);
    store_call(store, STORE_HOME, &statement, &params, floor, done, context);
}

void events_remove(struct store *store, int node, int64_t through, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_REMOVE_EVENTS, STORE_WRITE, NULL};
    store_call_with(store, node, &statement, through, NULL, done, context);
}

void events_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                        void *context)
{
    static const struct statement statement = {SQL_FORGET_EVENTS, STORE_WRITE, rows_read_flag};
    routed_write_everywhere(store, &statement, user, had_any, done, context);
}
