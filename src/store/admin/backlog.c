#include "store/admin/backlog.h"

#include <sys/param.h>

#include "backlog.sql.h"
#include "feed/id.h"

static void read_backlog(struct lio_pg_row *row, void *result)
{
    struct backlog *backlog = result;
    backlog->rows = lio_pg_next_int(row);
    backlog->oldest = lio_pg_next_int(row);
    int64_t oldest_ms = id_time_ms(backlog->oldest);
    int64_t now_ms = lio_pg_next_int(row);
    backlog->oldest_age_ms = backlog->rows > 0 ? MAX(now_ms - oldest_ms, 0) : 0;
    backlog->retried = lio_pg_next_int(row);
    backlog->marked = lio_pg_next_int(row);
    backlog->shards = lio_pg_next_int(row);
    backlog->clock = lio_pg_next_int(row);
    backlog->upgrade_tasks = lio_pg_next_int(row);
    backlog->set_aside = lio_pg_next_int(row);
    backlog->queued = lio_pg_next_int(row);
    backlog->clock_lead_ms = MAX(id_time_ms(backlog->clock) - now_ms, 0);
}

void backlog_read(struct store *store, int node, int64_t highest, struct backlog *backlog,
                  done_fn *done, void *context)
{
    static const struct statement statement = {SQL_BACKLOG_READ, STORE_LOOKUP, read_backlog};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, highest);
    lio_pg_add_int(&params, BACKLOG_MANY_ATTEMPTS);
    store_call(store, node, &statement, &params, backlog, done, context);
}

void backlog_raise_clock(struct store *store, int node, int64_t id, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_BACKLOG_RAISE_CLOCK, STORE_LOOKUP, NULL};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, id);
    store_call(store, node, &statement, &params, NULL, done, context);
}
