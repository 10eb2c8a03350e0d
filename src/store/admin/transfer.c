/*
 * The target subscribes to the shards' rows, and catches up. Then the source is fenced twice, each
 * time only until the target has its last change:
 *
 *   1. To take a snapshot on both servers. These are compared after the fence is down, so the pause
 *      does not grow with the shards.
 *   2. To hand the shards over.
 *
 * The fence is a lock of a connection of its own, so it falls if anything dies or stalls. An
 * attempt that takes too long lowers it and starts again.
 */
#include "store/admin/transfer.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/crash_point.h"
#include "move.sql.h"
#include "store/admin/wait.h"
#include "store/cluster/switch.h"
#include "store/pg/rows.h"

enum {
    POLL_US = 50 * 1000,
    BARRIER_POLL_US = 1000,
    FENCED_WAIT_US = 300 * 1000, /* for the target to catch up */
    FENCE_ATTEMPTS = 30,
    STALL_US = 120 * 1000 * 1000,
};

struct transfer {
    struct store *store;
    struct move *move;
    progress_fn *progress;
    struct session source;
    struct session target;
    struct session fence;
    int64_t fenced_us;
    int64_t last_activity; /* any figure that changes while the target makes progress */
    int64_t active_us;
};

static struct lio_pg_params with_label(const struct move *move)
{
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, move->label);
    return params;
}

static bool step(struct session *session, const char *sql, struct lio_pg_params *params,
                 struct error *error)
{
    return session_run(session, sql, params, STEP_TIMEOUT_MS, NULL, error);
}

/* Copying. ------------------------------------------------------------------------------------- */

static bool publish(struct transfer *op, struct error *error)
{
    struct lio_pg_params params = with_label(op->move);
    rows_add_numbers(&params, &op->move->shards);
    if (!step(&op->source, SQL_MOVE_PUBLISH, &params, error))
        return false;
    params = with_label(op->move);
    return step(&op->source, SQL_MOVE_CREATE_SLOT, &params, error) ||
           error_prefix(
               error,
               "to make a slot, set wal_level = logical, and for a role that is no superuser, give it REPLICATION: ");
}

static bool subscribe(struct transfer *op, struct error *error)
{
    crash_point("move.published");
    struct move *move = op->move;
    struct lio_pg_params params = with_label(move);
    rows_add_numbers(&params, &move->shards);
    lio_pg_add_text(&params, store_cluster(op->store)->servers[move->source].conninfo);
    if (!session_run(&op->target, SQL_MOVE_SUBSCRIBE, &params, STEP_TIMEOUT_MS, &move->subscription,
                     error))
        return false;
    crash_point("move.subscribed");
    lio_pg_add_int(&params, move->subscription);
    if (!store_execute(op->store, STORE_HOME, SQL_MOVE_RECORD_SUBSCRIPTION, &params, error))
        return false;
    params = with_label(move);
    return step(&op->target, SQL_MOVE_START_COPYING, &params, error);
}

/* Fails if the target has given up or stands still. */
static bool check_progress(struct transfer *op, bool *copied, struct error *error)
{
    struct lio_pg_params params = with_label(op->move);
    if (!session_send(&op->target, SQL_MOVE_READ_PROGRESS, &params, error))
        return false;
    PGresult *rows = session_receive(&op->target, STEP_TIMEOUT_MS, error);
    if (rows == NULL)
        return false;
    struct lio_pg_row row = {rows, 0, 0};
    bool enabled = lio_pg_next_bool(&row);
    int64_t ready = lio_pg_next_int(&row);
    int64_t tables = lio_pg_next_int(&row);
    int64_t rows_arriving = lio_pg_next_int(&row);
    int64_t received = lio_pg_next_int(&row);
    PQclear(rows);

    *copied = ready == tables;
    if (!*copied)
        op->progress("copying %zu shards from %s to %s: %" PRId64 " of %" PRId64
                     " tables, and %" PRId64 " rows of the next",
                     op->move->shards.count, op->source.server, op->target.server, ready, tables,
                     rows_arriving);
    int64_t activity = *copied ? received : ready + rows_arriving;
    if (activity != op->last_activity || op->active_us == 0)
        op->active_us = clock_steady_us();
    op->last_activity = activity;
    return (enabled && clock_steady_us() - op->active_us < STALL_US) ||
           error_set(error, STATUS_UNAVAILABLE,
                     "server %s has stopped copying from %s; its log says why", op->target.server,
                     op->source.server);
}

static bool send_barrier(struct transfer *op, int64_t *barrier, struct error *error)
{
    return session_run(&op->source, SQL_MOVE_SEND_BARRIER, NULL, STEP_TIMEOUT_MS, barrier, error);
}

/* PostgreSQL declares a table ready only when some change comes after its copy. */
static bool copy(struct transfer *op, struct error *error)
{
    for (bool copied; send_barrier(op, NULL, error) && check_progress(op, &copied, error);) {
        crash_point("move.copying");
        if (copied)
            return true;
        usleep(POLL_US);
    }
    return false;
}

/* Sets `*arrived` unless `wait_us` pass first. */
static bool await_barrier(struct transfer *op, int64_t barrier, int64_t wait_us, bool *arrived,
                          struct error *error)
{
    for (int64_t end_us = clock_steady_us() + wait_us;; usleep(BARRIER_POLL_US)) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, barrier);
        int64_t taken;
        if (!session_run(&op->target, SQL_MOVE_TAKE_BARRIER, &params, STEP_TIMEOUT_MS, &taken,
                         error))
            return false;
        *arrived = taken != 0;
        if (*arrived || clock_steady_us() >= end_us)
            return true;
    }
}

static bool catch_up(struct transfer *op, struct error *error)
{
    int64_t barrier;
    if (!send_barrier(op, &barrier, error))
        return false;
    op->active_us = 0;
    for (bool arrived, copied; await_barrier(op, barrier, POLL_US, &arrived, error);) {
        if (arrived)
            return true;
        op->progress("%s is catching up with %s", op->target.server, op->source.server);
        if (!check_progress(op, &copied, error))
            break;
    }
    return false;
}

/* Fencing. ------------------------------------------------------------------------------------- */

static void note_pause(struct transfer *op)
{
    op->move->pause_ms = MAX(op->move->pause_ms, (clock_steady_us() - op->fenced_us) / 1000);
}

/* Sets `*still` if the fence is up and the target has every change. `*miss` says why if not. */
static bool try_fence(struct transfer *op, bool *still, struct error *miss, struct error *error)
{
    *still = false;
    if (!catch_up(op, error) ||
        !session_open(&op->fence, &store_cluster(op->store)->servers[op->move->source], error))
        return false;
    op->fenced_us = clock_steady_us();
    if (!step(&op->fence, SQL_MOVE_LIMIT_FENCE, NULL, miss) ||
        !step(&op->fence, SQL_MOVE_RAISE_FENCE, NULL, miss))
        return true;
    crash_point("move.fenced");
    error_format(miss, STATUS_OVERLOADED, "server %s does not keep up", op->target.server);
    int64_t barrier;
    return send_barrier(op, &barrier, error) &&
           await_barrier(op, barrier, FENCED_WAIT_US, still, error);
}

/* What is to be done behind the fence. Clears `*done`, and sets `*miss`, if the fence had fallen.
 */
typedef bool fenced_fn(struct transfer *op, bool *done, struct error *miss, struct error *error);

static bool behind_fence(struct transfer *op, fenced_fn *work, struct error *error)
{
    struct error miss;
    for (int attempt = 0; attempt < FENCE_ATTEMPTS; attempt++) {
        bool done;
        bool sound = try_fence(op, &done, &miss, error) && (!done || work(op, &done, &miss, error));
        session_close(&op->fence);
        if (!sound)
            return false;
        note_pause(op);
        if (done)
            return true;
        usleep(FENCED_WAIT_US);
    }
    return error_set(error, miss.status, "writes could not be paused briefly enough: %.300s",
                     miss.detail);
}

static bool end_snapshots(struct transfer *op, struct error *error)
{
    return step(&op->source, SQL_MOVE_END_SNAPSHOT, NULL, error) &&
           step(&op->target, SQL_MOVE_END_SNAPSHOT, NULL, error);
}

static bool take_snapshot(struct session *session, struct error *error)
{
    return step(session, SQL_MOVE_BEGIN_SNAPSHOT, NULL, error) &&
           step(session, SQL_MOVE_PING, NULL, error);
}

static bool take_snapshots(struct transfer *op, bool *done, struct error *miss, struct error *error)
{
    if (!take_snapshot(&op->source, error) || !take_snapshot(&op->target, error))
        return false;
    *done = step(&op->fence, SQL_MOVE_PING, NULL, miss);
    return *done || end_snapshots(op, error);
}

/* A hand-over whose answer is lost may have committed, so only the ping before it is retried. */
static bool hand_over(struct transfer *op, bool *done, struct error *miss, struct error *error)
{
    *done = step(&op->fence, SQL_MOVE_PING, NULL, miss);
    if (!*done)
        return true;
    crash_point("move.caught_up");
    struct lio_pg_params params = with_label(op->move);
    lio_pg_add_int(&params, op->move->version);
    rows_add_numbers(&params, &op->move->shards);
    return step(&op->fence, SQL_MOVE_HAND_OVER, &params, error);
}

/* Comparing. ----------------------------------------------------------------------------------- */

static bool ask_for_sums(const struct move *move, struct session *session, struct error *error)
{
    struct lio_pg_params params = {0};
    rows_add_numbers(&params, &move->shards);
    return session_send(session, SQL_MOVE_SUM, &params, error);
}

static bool compare_table(struct transfer *op, struct lio_pg_row source, struct lio_pg_row target,
                          struct error *error)
{
    const char *table = lio_pg_next_text(&source);
    lio_pg_next_text(&target);
    int64_t rows = lio_pg_next_int(&source);
    int64_t copied = lio_pg_next_int(&target);
    op->move->rows += rows;
    return (rows == copied && lio_pg_next_int(&source) == lio_pg_next_int(&target)) ||
           error_set(error, STATUS_CONFLICT,
                     "the checksums of table %s differ: %" PRId64 " rows on %s, and %" PRId64
                     " on %s",
                     table, rows, op->source.server, copied, op->target.server);
}

static bool compare(struct transfer *op, struct error *error)
{
    op->progress("comparing %s with %s", op->target.server, op->source.server);
    if (!ask_for_sums(op->move, &op->source, error) || !ask_for_sums(op->move, &op->target, error))
        return false;
    crash_point("move.comparing");
    PGresult *source = session_receive(&op->source, BULK_TIMEOUT_MS, error);
    PGresult *target = source != NULL ? session_receive(&op->target, BULK_TIMEOUT_MS, error) : NULL;
    bool same = target != NULL;
    for (int i = 0; same && i < PQntuples(source); i++)
        same = compare_table(op, (struct lio_pg_row){source, i, 0},
                             (struct lio_pg_row){target, i, 0}, error);
    PQclear(source);
    PQclear(target);
    return same && end_snapshots(op, error);
}

static bool switch_over(struct transfer *op, struct error *error)
{
    crash_point("move.handed_over");
    bool switched = WAIT_FOR(store_loop(op->store), error, switch_finish, op->store);
    note_pause(op);
    return switched;
}

bool transfer(struct store *store, struct move *move, progress_fn *progress, struct error *error)
{
    const struct cluster_server *servers = store_cluster(store)->servers;
    struct transfer op = {.store = store, .move = move, .progress = progress};
    bool done = session_open(&op.source, &servers[move->source], error) &&
                session_open(&op.target, &servers[move->target], error) && publish(&op, error) &&
                subscribe(&op, error) && copy(&op, error) &&
                behind_fence(&op, take_snapshots, error) && compare(&op, error) &&
                behind_fence(&op, hand_over, error) && switch_over(&op, error);
    session_close(&op.source);
    session_close(&op.target);
    return done;
}
