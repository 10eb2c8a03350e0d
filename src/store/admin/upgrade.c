/*
 * Only the switch interrupts service, so it holds nothing that takes long. It is sent as one
 * message, which lets the server finish it or roll it back without feedctl. It also stores the
 * names of the tasks that remain, and each task deletes its row as it ends.
 *
 * An empty database has nothing to backfill, and gets its indexes in the switch.
 */
#include "store/admin/upgrade.h"

#include <assert.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>

#include "base/crash_point.h"
#include "store/admin/session.h"
#include "store/admin/wait.h"
#include "store/pg/rows.h"
#include "upgrade.sql.h"

enum {
    FIRST_VERSION_WITH_TASKS = 2,

    /*
     * Requests queue behind a switch that waits for a lock, so it soon lets go and tries again. The
     * later tries outlast PostgreSQL's deadlock_timeout, after which an autovacuum is cancelled,
     * and so is a query that is in a deadlock with the switch.
     */
    QUICK_TRIES = 5,
    QUICK_WAIT_MS = 100,
    SWITCH_TRIES = 25,
    LONG_WAIT_MS = 1500,

    BATCH_ROWS = 500,
    BATCH_RETRY_MS = 50,
    PROGRESS_GAP_MS = 100,
};

static void pause_for(int ms)
{
    poll(NULL, 0, ms);
}

static bool take_server(struct store *store, int node, struct session *session, struct error *error)
{
    return session_open_alone(session, &store_cluster(store)->servers[node], error);
}

static bool run_with(struct session *session, const char *sql, const char *text, int64_t *number,
                     struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, text);
    return session_run(session, sql, &params, SESSION_NO_TIMEOUT, number, error);
}

/* Tasks. --------------------------------------------------------------------------------------- */

static bool has_name(const PGresult *rows, const char *name)
{
    for (int i = 0; i < PQntuples(rows); i++)
        if (strcmp(lio_pg_next_text(&(struct lio_pg_row){rows, i, 0}), name) == 0)
            return true;
    return false;
}

bool upgrade_list_tasks(struct store *store, int node, int64_t version, struct task_list *tasks,
                        struct error *error)
{
    PGresult *unfinished = NULL;
    if (version >= FIRST_VERSION_WITH_TASKS &&
        (unfinished = store_wait(store, node, SQL_UPGRADE_READ_TASKS, NULL, error)) == NULL)
        return false;
    tasks->count = 0;
    MIGRATIONS_FOREACH_AFTER (migration, 0) {
        MIGRATION_FOREACH_TASK (task, migration) {
            assert(tasks->count < UPGRADE_TASKS_MAX);
            if (version > 0 && (migration->version > version || has_name(unfinished, task->name)))
                tasks->items[tasks->count++] = task;
        }
    }
    PQclear(unfinished);
    return true;
}

bool upgrade_is_early(const struct migration_task *task, int64_t version)
{
    MIGRATIONS_FOREACH_AFTER (migration, version)
        MIGRATION_FOREACH_TASK (pending, migration)
            if (pending == task)
                return task->index != NULL && task->early_from != 0 && task->early_from <= version;
    return false;
}

static bool run_for_index(struct session *session, const struct migration_task *task,
                          const char *sql, progress_fn *progress, struct error *error)
{
    if (!session_send_script(session, sql, error))
        return false;
    while (session_is_busy(session, PROGRESS_GAP_MS))
        progress("%s: building the index %s", session->server, task->name);
    return session_await(session, error);
}

/* A build that was interrupted has left an invalid index. */
static bool build_index(struct session *session, const struct migration_task *task,
                        progress_fn *progress, struct error *error)
{
    struct buf drop = {0};
    struct buf create = {0};
    buf_printf(&drop, "DROP INDEX CONCURRENTLY IF EXISTS %s", task->name);
    buf_printf(&create, "CREATE INDEX CONCURRENTLY %s ON %s", task->name, task->index);
    int64_t valid;
    bool built = run_with(session, SQL_UPGRADE_HAS_INDEX, task->name, &valid, error) &&
                 (valid || (run_for_index(session, task, drop.data, progress, error) &&
                            run_for_index(session, task, create.data, progress, error)));
    buf_fini(&drop);
    buf_fini(&create);
    crash_point("migrate.indexed");
    return built;
}

static bool backfill(struct session *session, const struct migration_task *task,
                     progress_fn *progress, struct error *error)
{
    int64_t estimate;
    if (!run_with(session, SQL_UPGRADE_ESTIMATE_ROWS, task->table, &estimate, error))
        return false;
    for (int64_t done = 0;;) {
        struct lio_pg_params params = {0};
        lio_pg_add_text(&params, task->name);
        lio_pg_add_text(&params, task->table);
        lio_pg_add_text(&params, task->backfill);
        lio_pg_add_int(&params, BATCH_ROWS);
        if (session_run(session, SQL_UPGRADE_BACKFILL, &params, SESSION_NO_TIMEOUT, &done, error)) {
            if (done == 0)
                return true;
            crash_point("migrate.backfilling");
        } else if (session->lock_refused) {
            pause_for(BATCH_RETRY_MS);
        } else {
            return false;
        }
        progress("%s: backfill %s: %" PRId64 " of about %" PRId64 " rows%s", session->server,
                 task->name, done, MAX(done, estimate),
                 session->lock_refused ? "; waiting for a lock" : "");
    }
}

static bool run_task(struct session *session, const struct migration_task *task,
                     progress_fn *progress, struct error *error)
{
    if (task->index == NULL)
        return backfill(session, task, progress, error);
    return build_index(session, task, progress, error) &&
           run_with(session, SQL_UPGRADE_END_TASK, task->name, NULL, error);
}

bool upgrade_prepare(struct store *store, int node, int64_t version, progress_fn *progress,
                     struct error *error)
{
    struct session session = {0};
    bool sound = true;
    MIGRATIONS_FOREACH_AFTER (migration, version)
        MIGRATION_FOREACH_TASK (task, migration)
            if (sound && upgrade_is_early(task, version))
                sound = (session.pg != NULL || take_server(store, node, &session, error)) &&
                        build_index(&session, task, progress, error);
    session_close(&session);
    return sound;
}

bool upgrade_finish(struct store *store, int node, progress_fn *progress, struct error *error)
{
    struct session session = {0};
    struct task_list tasks;
    /* In this order, since a batch of a run that was killed could still end a task. */
    bool sound = take_server(store, node, &session, error) &&
                 upgrade_list_tasks(store, node, schema_version(), &tasks, error);
    for (size_t i = 0; sound && i < tasks.count; i++) {
        sound = run_task(&session, tasks.items[i], progress, error);
        crash_point("migrate.task_ended");
    }
    session_close(&session);
    return sound && store_execute(store, node, SQL_UPGRADE_FORGET_TASKS, NULL, error);
}

bool upgrade_check_finished(struct store *store, struct error *error)
{
    STORE_FOREACH_NODE (node, store) {
        int64_t count;
        if (!store_read(store, node, SQL_UPGRADE_COUNT_TASKS, NULL, rows_read_number, &count,
                        error))
            return false;
        if (count > 0)
            return error_set(error, STATUS_CONFLICT,
                             "server %s has unfinished tasks of an upgrade; run `feedctl migrate`",
                             store_server_name(store, node));
    }
    return true;
}

/* The switch. ---------------------------------------------------------------------------------- */

static void write_tasks(struct buf *script, int64_t version)
{
    MIGRATIONS_FOREACH_AFTER (migration, version) {
        MIGRATION_FOREACH_TASK (task, migration) {
            if (version == 0 && task->index != NULL)
                buf_printf(script, "CREATE INDEX %s ON %s;\n", task->name, task->index);
            else if (version > 0 && !upgrade_is_early(task, version))
                buf_printf(script, SQL_UPGRADE_ADD_TASK "\n", task->name);
        }
    }
}

static void write_switch(struct buf *script, int64_t version, int wait_ms)
{
    buf_printf(script, SQL_UPGRADE_BEGIN "\n", wait_ms, (int)version);
    if (version < schema_version()) {
        buf_printf(script, "%s\n", SQL_UPGRADE_CLEAR_THE_WAY);
        MIGRATIONS_FOREACH_AFTER (migration, version)
            buf_printf(script, "%s\n", migration->script);
        write_tasks(script, version);
        buf_printf(script, SQL_UPGRADE_SET_VERSION "\n", schema_version());
    }
    schema_write_routines(script);
}

static bool try_switch(struct session *session, int64_t version, int wait_ms, struct error *error)
{
    struct buf script = {0};
    write_switch(&script, version, wait_ms);
    bool sent = session_send_script(session, script.data, error);
    buf_fini(&script);
    crash_point("migrate.switching");
    return sent && session_await(session, error);
}

static bool keep_trying_switch(struct session *session, int64_t version, progress_fn *progress,
                               struct error *error)
{
    for (int tries = 0; tries < SWITCH_TRIES; tries++) {
        int wait_ms = tries < QUICK_TRIES ? QUICK_WAIT_MS : LONG_WAIT_MS;
        if (try_switch(session, version, wait_ms, error))
            return true;
        if (!session->lock_refused)
            return false;
        progress("%s: waiting for a lock", session->server);
        pause_for(wait_ms);
    }
    return error_set(error, STATUS_CONFLICT,
                     "server %s: a long transaction, such as a backup, holds a lock that the "
                     "upgrade needs; end it, and run this again",
                     session->server);
}

bool upgrade_switch(struct store *store, int node, int64_t version, progress_fn *progress,
                    struct error *error)
{
    struct session session;
    bool switched = take_server(store, node, &session, error) &&
                    keep_trying_switch(&session, version, progress, error);
    session_close(&session);
    crash_point("migrate.switched");
    return switched;
}
