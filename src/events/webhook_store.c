#include "events/webhook_store.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "events/store.h"
#include "feed/id.h"
#include "store/pg/rows.h"
#include "webhook_store.sql.h"

struct status_read {
    struct store *store;
    struct webhook_status *status;
    struct event_rows oldest;
    done_fn *done;
    void *context;
};

static void read_status(struct lio_pg_row *row, void *result)
{
    struct webhook_status *status = result;
    status->delivered = lio_pg_next_int(row);
    status->floor = lio_pg_next_int(row);
    status->failures = lio_pg_next_int(row);
    status->is_due = lio_pg_next_bool(row);
    status->now_ms = lio_pg_next_int(row);
    const char *error = lio_pg_next_text(row);
    snprintf(status->last_error, sizeof status->last_error, "%s", error != NULL ? error : "");
}

static void end_read(void *context, const struct error *error)
{
    struct status_read *op = context;
    int64_t oldest = ID_MAX;
    for (size_t i = 0; i < op->oldest.count; i++)
        oldest = MIN(oldest, op->oldest.items[i].id);
    op->status->oldest_ms = oldest != ID_MAX ? id_time_ms(oldest) : 0;
    op->done(op->context, error);
    event_rows_fini(&op->oldest);
    free(op);
}

static void find_oldest(void *context, const struct error *error)
{
    struct status_read *op = context;
    if (error != NULL)
        end_read(op, error);
    else
        events_list(op->store, op->status->delivered, ID_MAX, 1, &op->oldest, end_read, op);
}

void webhook_read_status(struct store *store, struct webhook_status *status, done_fn *done,
                         void *context)
{
    static const struct statement statement = {SQL_READ_WEBHOOK, STORE_LOOKUP, read_status};
    struct status_read *op = mem_new(sizeof *op);
    *op = (struct status_read){store, status, .done = done, .context = context};
    store_call(store, STORE_HOME, &statement, NULL, status, find_oldest, op);
}

int64_t webhook_lag_ms(const struct webhook_status *status)
{
    return status->oldest_ms != 0 ? MAX(status->now_ms - status->oldest_ms, 1) : 0;
}

json_t *webhook_status_to_json(const struct webhook_status *status)
{
    return json_pack("{s:I, s:I, s:s?}", "lag_ms", webhook_lag_ms(status), "failures",
                     status->failures, "last_error",
                     status->last_error[0] != '\0' ? status->last_error : NULL);
}

void webhook_claim(struct store *store, int64_t delivered, int64_t *lease, done_fn *done,
                   void *context)
{
    static const struct statement statement = {SQL_CLAIM_WEBHOOK, STORE_WRITE, rows_read_number};
    store_call_with(store, STORE_HOME, &statement, delivered, lease, done, context);
}

void webhook_advance(struct store *store, const struct webhook_progress *progress, bool *holds,
                     done_fn *done, void *context)
{
    static const struct statement statement = {SQL_ADVANCE_WEBHOOK, STORE_WRITE, rows_read_flag};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, progress->lease);
    lio_pg_add_int(&params, progress->delivered);
    lio_pg_add_int(&params, progress->due_in_ms);
    lio_pg_add_int(&params, progress->failures);
    lio_pg_add_text(&params, progress->error);
    store_call(store, STORE_HOME, &statement, &params, holds, done, context);
}

void webhook_replay(struct store *store, int64_t unix_ms, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_REPLAY_WEBHOOK, STORE_WRITE, NULL};
    store_call_with(store, STORE_HOME, &statement, id_at(MAX(unix_ms, ID_EPOCH_MS)) - 1, NULL, done,
                    context);
}
