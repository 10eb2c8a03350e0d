#include "store/cluster/process_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "process_list.sql.h"
#include "store/admin/wait.h"

static void read_process(struct live_process *process, struct lio_pg_row row)
{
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

bool process_list_read(struct store *store, struct process_list *live, struct error *error)
{
    *live = (struct process_list){
        .rows = store_wait(store, STORE_HOME, SQL_PROCESS_LIST_READ, NULL, error)};
    if (live->rows == NULL)
        return false;
    live->count = (size_t)PQntuples(live->rows);
    live->processes = mem_new_array(live->count, sizeof *live->processes);
    for (size_t i = 0; i < live->count; i++)
        read_process(&live->processes[i], (struct lio_pg_row){live->rows, (int)i, 0});
    return true;
}

void process_list_fini(struct process_list *live)
{
    free(live->processes);
    PQclear(live->rows);
    *live = (struct process_list){0};
}

bool process_list_request_catch_up(struct store *store, int64_t *catch_up_request,
                                   struct error *error)
{
    PGresult *rows = store_wait(store, STORE_HOME, SQL_PROCESS_LIST_REQUEST_CATCH_UP, NULL, error);
    if (rows == NULL)
        return false;
    *catch_up_request = lio_pg_next_int(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}

bool process_list_check_catch_up(struct store *store, int64_t catch_up_request, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, catch_up_request);
    PGresult *rows = store_wait(store, STORE_HOME, SQL_PROCESS_LIST_FIND_LATE, &params, error);
    bool answered = rows != NULL && PQntuples(rows) == 0;
    if (rows != NULL && !answered) {
        struct lio_pg_row row = {rows, 0, 0};
        const char *role = lio_pg_next_text(&row);
        int64_t pid = lio_pg_next_int(&row);
        error_format(error, STATUS_OVERLOADED,
                     "the %s process %" PRId64 " on %s has not caught up; it may be cut off from a "
                     "server",
                     role, pid, lio_pg_next_text(&row));
    }
    PQclear(rows);
    return answered;
}
