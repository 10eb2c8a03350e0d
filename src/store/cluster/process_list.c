#include "store/cluster/process_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "process_list.sql.h"
#include "store/pg/rows.h"

static void read_process(struct lio_pg_row *given, void *result)
{
    struct process_list *live = result;
    if (live->rows == NULL) {
        live->rows = rows_copy(given->rows);
        live->processes = mem_new_array((size_t)PQntuples(live->rows), sizeof *live->processes);
    }
    struct lio_pg_row row = {live->rows, given->index, 0};
    struct live_process *process = &live->processes[live->count++];
    process->id = lio_pg_next_int(&row);
    process->role = lio_pg_next_text(&row);
    process->host = lio_pg_next_text(&row);
    process->pid = lio_pg_next_int(&row);
    process->version = lio_pg_next_text(&row);
    process->url = lio_pg_next_text(&row);
    process->fingerprints = lio_pg_next_text(&row);
    process->started_ms = lio_pg_next_int(&row);
    process->settings_version = lio_pg_next_int(&row);
    process->settled = lio_pg_next_int(&row);
    process->traffic.seconds = (double)lio_pg_next_int(&row) / 1000;
    process->traffic.pages = (double)lio_pg_next_int(&row);
    process->traffic.posts = (double)lio_pg_next_int(&row);
}

void process_list_read(struct store *store, struct process_list *live, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_PROCESS_LIST_READ, STORE_LOOKUP, read_process};
    *live = (struct process_list){0};
    store_call(store, STORE_HOME, &statement, NULL, live, done, context);
}

void process_list_fini(struct process_list *live)
{
    free(live->processes);
    PQclear(live->rows);
    *live = (struct process_list){0};
}

void process_list_request_catch_up(struct store *store, int64_t *request, done_fn *done,
                                   void *context)
{
    static const struct statement statement = {SQL_PROCESS_LIST_REQUEST_CATCH_UP, STORE_LOOKUP,
                                               rows_read_number};
    store_call(store, STORE_HOME, &statement, NULL, request, done, context);
}

static void read_late(struct lio_pg_row *row, void *late)
{
    const char *role = lio_pg_next_text(row);
    int64_t pid = lio_pg_next_int(row);
    error_format(late, STATUS_OVERLOADED,
                 "the %s process %" PRId64 " on %s has not caught up; it may be cut off from a "
                 "server",
                 role, pid, lio_pg_next_text(row));
}

void process_list_find_late(struct store *store, int64_t request, struct error *late, done_fn *done,
                            void *context)
{
    static const struct statement statement = {SQL_PROCESS_LIST_FIND_LATE, STORE_LOOKUP, read_late};
    *late = (struct error){0};
    store_call_with(store, STORE_HOME, &statement, request, late, done, context);
}
