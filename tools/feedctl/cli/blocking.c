#include "feedctl/cli/blocking.h"

#include "feedctl/cli/terminal.h"
#include "store/admin/migrate.h"
#include "store/admin/session.h"
#include "store/cluster/load.h"
#include "store/cluster/process_list.h"

enum {
    CATCH_UP_TIMEOUT_MS = 15000,
    NATS_TIMEOUT_MS = 2000,
    LOCK_TIMEOUT_MS = 600000,
};

void blocking_init(struct ops *ops, const struct settings *settings)
{
    ops_init(ops, lio_loop_new(), settings, terminal_progress);
    ops_open_store(ops, 0);
}

void blocking_fini(struct ops *ops)
{
    if (ops->bus != NULL)
        bus_free(ops->bus);
    if (ops->timelines != NULL)
        timelines_free(ops->timelines);
    store_free(ops->store);
    lio_loop_free(ops->loop);
    cluster_fini(&ops->cluster);
}

bool load_cluster(struct ops *ops, struct error *error)
{
    if (!WAIT_FOR(ops->loop, error, cluster_load, ops->store, &ops->cluster))
        return false;
    store_set_cluster(ops->store, &ops->cluster);
    return true;
}

bool claim_namespace(struct ops *ops, struct error *error)
{
    struct backoff backoff = backoff_start(CATCH_UP_TIMEOUT_MS);
    for (int64_t claimed;
         WAIT_FOR(ops->loop, error, cluster_claim_namespace, ops->store, 0, &claimed);) {
        ops->namespace = claimed;
        if (claimed != 0)
            return true;
        if (!wait_to_retry(ops, &backoff))
            return error_set(error, STATUS_UNAVAILABLE, "the home server keeps changing");
    }
    return false;
}

void set_query_timeout(struct ops *ops, int64_t timeout_ms)
{
    store_free(ops->store);
    ops_open_store(ops, timeout_ms);
}

void calls_init(struct calls *calls)
{
    calls->call = (struct call){0};
    join_init(&calls->join, call_done, &calls->call);
    join_add(&calls->join);
}

bool calls_wait(struct lio_loop *loop, struct calls *calls, struct error *error)
{
    join_done(&calls->join, NULL);
    return call_wait(loop, &calls->call, error);
}

static void on_pause_over(void *call)
{
    call_done(call, NULL);
}

bool wait_to_retry(struct ops *ops, const struct backoff *backoff)
{
    uint64_t pause_ms;
    if (!backoff_next(backoff, &pause_ms))
        return false;
    struct call call = {0};
    struct lio_timer timer = {0};
    lio_timer_start(ops->loop, &timer, pause_ms, on_pause_over, &call);
    return call_wait(ops->loop, &call, &call.error);
}

bool wait_for_nats(struct ops *ops, struct error *error)
{
    if (ops_bus(ops) == NULL) {
        *error = ops->bus_error;
        return false;
    }
    struct backoff backoff = backoff_start(NATS_TIMEOUT_MS);
    while (!bus_is_connected(ops->bus))
        if (!wait_to_retry(ops, &backoff))
            return bus_explain(ops->bus, error);
    return true;
}

static bool check_caught_up(struct ops *ops, int64_t request, struct error *error)
{
    return WAIT_FOR(ops->loop, error, process_list_find_late, ops->store, request, error) &&
           error->status == STATUS_OK;
}

bool wait_for_catch_up(struct ops *ops, struct error *error)
{
    int64_t request;
    if (!WAIT_FOR(ops->loop, error, process_list_request_catch_up, ops->store, &request))
        return false;
    struct backoff backoff = backoff_start(CATCH_UP_TIMEOUT_MS);
    while (!check_caught_up(ops, request, error)) {
        ops_hint(ops);
        ops->progress("waiting for every process to catch up");
        if (error->status != STATUS_OVERLOADED || !wait_to_retry(ops, &backoff))
            return false;
    }
    return true;
}

bool take_admin_lock(struct ops *ops, struct error *error)
{
    if (!session_is_possible(&store_cluster(ops->store)->servers[STORE_HOME], error))
        return false;
    struct backoff backoff = backoff_start(LOCK_TIMEOUT_MS);
    for (bool taken; admin_try_lock(ops->store, &taken, error);) {
        if (taken)
            return true;
        ops->progress("waiting for another migration or move to end");
        if (!wait_to_retry(ops, &backoff))
            return error_set(error, STATUS_CONFLICT, "another migration or move is still running");
    }
    return false;
}
