#include "store/cluster/process_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "process_list.sql.h"

static void read_process(struct roster_process *process, struct lio_pg_row row)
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

bool roster_read(struct store *store, struct roster *roster, struct error *error)
{
    *roster = (struct roster){.rows = store_wait(store, STORE_HOME, SQL_ROSTER_READ, NULL, error)};
    if (roster->rows == NULL)
        return false;
    roster->count = (size_t)PQntuples(roster->rows);
    roster->processes = mem_new_array(roster->count, sizeof *roster->processes);
    for (size_t i = 0; i < roster->count; i++)
        read_process(&roster->processes[i], (struct lio_pg_row){roster->rows, (int)i, 0});
    return true;
}

void roster_fini(struct roster *roster)
{
    free(roster->processes);
    PQclear(roster->rows);
    *roster = (struct roster){0};
}

bool roster_raise_roll_call(struct store *store, int64_t *roll_call, struct error *error)
{
    PGresult *rows = store_wait(store, STORE_HOME, SQL_ROSTER_RAISE_ROLL_CALL, NULL, error);
    if (rows == NULL)
        return false;
    *roll_call = lio_pg_next_int(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}

bool roster_check_roll_call(struct store *store, int64_t roll_call, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, roll_call);
    PGresult *rows = store_wait(store, STORE_HOME, SQL_ROSTER_FIND_LATE, &params, error);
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
