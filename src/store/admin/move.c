/*
 * A move is recorded on the home server, transferred (see transfer.c), and then concluded. The
 * conclusion is the same after a success, a failure or a crash, and can itself be repeated:
 *
 *   1. End whatever an earlier run has left running, and drop the publication and the slots. From
 *      here on the source has handed the shards over, or never will.
 *   2. If it has, finish the switch.
 *   3. Drop the subscription.
 *   4. Each server removes the shards that it holds but does not own.
 */
#include "store/admin/move.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/crash_point.h"
#include "move.sql.h"
#include "store/admin/transfer.h"
#include "store/admin/wait.h"
#include "store/cluster/switch.h"
#include "store/pg/rows.h"

bool move_read(struct store *store, struct move *move, struct error *error)
{
    int64_t version = move->version;
    if (!WAIT_FOR(store_loop(store), error, current_move_read, store, move)) {
        move->version = version;
        return false;
    }
    if (move->version != 0)
        snprintf(move->label, sizeof move->label, "feedd_%" PRIx64 "_%" PRIx64,
                 store_cluster(store)->id, move->version);
    return true;
}

static bool take_server(struct store *store, int node, struct session *session, struct error *error)
{
    return session_open_alone(session, &store_cluster(store)->servers[node], error);
}

static bool stop_publishing(const struct move *move, struct session *source, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, move->label);
    lio_pg_add_int(&params, move->subscription);
    return session_run(source, SQL_MOVE_STOP_PUBLISHING, &params, STEP_TIMEOUT_MS, NULL, error);
}

static bool unsubscribe(const struct move *move, struct session *target, struct error *error)
{
    crash_point("move.concluding");
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, move->label);
    return session_run(target, SQL_MOVE_UNSUBSCRIBE, &params, STEP_TIMEOUT_MS, NULL, error);
}

static bool remove_foreign_shards(struct session *session, progress_fn *progress,
                                  struct error *error)
{
    for (int64_t left; session_run(session, SQL_MOVE_REMOVE_FOREIGN_SHARD, NULL, BULK_TIMEOUT_MS,
                                   &left, error);) {
        crash_point("move.removing");
        if (left == 0)
            return true;
        progress("removing shards from %s: %" PRId64 " left", session->server, left);
    }
    return false;
}

bool move_conclude(struct store *store, struct move *move, progress_fn *progress,
                   struct error *error)
{
    struct session source = {0};
    struct session target = {0};
    /* The slots go first, lest the source keep its log for a target that is down. They are looked
     * for again, since a table's copier may have been about to create one. */
    bool concluded =
        take_server(store, move->source, &source, error) && stop_publishing(move, &source, error) &&
        WAIT_FOR(store_loop(store), error, switch_finish, store) && move_read(store, move, error) &&
        take_server(store, move->target, &target, error) && unsubscribe(move, &target, error) &&
        stop_publishing(move, &source, error) && remove_foreign_shards(&source, progress, error) &&
        remove_foreign_shards(&target, progress, error) &&
        store_execute(store, STORE_HOME, SQL_MOVE_DELETE, NULL, error);
    session_close(&source);
    session_close(&target);
    if (concluded)
        move->version = 0;
    return concluded;
}

bool move_run(struct store *store, struct move *move, progress_fn *progress, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, move->source);
    lio_pg_add_int(&params, move->target);
    rows_add_numbers(&params, &move->shards);
    if (!store_execute(store, STORE_HOME, SQL_MOVE_RECORD, &params, error) ||
        !move_read(store, move, error))
        return false;
    crash_point("move.recorded");

    struct error later;
    bool transferred = transfer(store, move, progress, error);
    bool concluded = move_conclude(store, move, progress, transferred ? error : &later);
    return concluded && move->switched;
}

bool move_check_none(struct store *store, struct error *error)
{
    struct move move = {0};
    bool read = move_read(store, &move, error);
    numbers_fini(&move.shards);
    return read && (move.version == 0 ||
                    error_set(error, STATUS_CONFLICT,
                              "a move of shards was interrupted; run `feedctl migrate` first"));
}
