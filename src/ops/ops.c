#include "ops/ops.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/admin/migrate.h"
#include "store/cluster/load.h"
#include "store/cluster/process_list.h"

enum {
    PAUSE_MIN_MS = 2,
    PAUSE_MAX_MS = 100,
    CATCH_UP_TIMEOUT_MS = 15000,
    LOCK_TIMEOUT_MS = 600000,
};

void ops_init(struct ops *ops, const struct settings *settings, progress_fn *progress)
{
    *ops = (struct ops){.settings = settings, .progress = progress, .loop = lio_loop_new()};
    ops->store = store_new(ops->loop, settings, settings->postgres.timeout_ms);

    struct utsname system = {0};
    uname(&system);
    struct passwd entry;
    struct passwd *account = NULL;
    char strings[1024];
    getpwuid_r(getuid(), &entry, strings, sizeof strings, &account);
    snprintf(ops->operator_name, sizeof ops->operator_name, "%.64s@%s",
             account != NULL ? account->pw_name : "unknown", system.nodename);
}

void ops_fini(struct ops *ops)
{
    if (ops->bus != NULL)
        bus_free(ops->bus);
    if (ops->timelines != NULL)
        timelines_free(ops->timelines);
    store_free(ops->store);
    lio_loop_free(ops->loop);
    cluster_fini(&ops->cluster);
}

bool ops_load_cluster(struct ops *ops, struct error *error)
{
    struct ops_call call = {0};
    cluster_load(ops->store, &ops->cluster, ops_on_done, &call);
    if (!ops_wait(ops, &call, error))
        return false;
    store_set_cluster(ops->store, &ops->cluster);
    return true;
}

struct timelines *ops_timelines(struct ops *ops)
{
    if (ops->timelines == NULL)
        ops->timelines = timelines_new(ops->loop, ops->settings);
    return ops->timelines;
}

struct bus *ops_bus(struct ops *ops)
{
    if (ops->bus == NULL)
        ops->bus = bus_new(ops->settings, &ops->bus_error);
    return ops->bus;
}

void ops_hint(struct ops *ops)
{
    if (ops_bus(ops) != NULL && bus_is_connected(ops->bus))
        bus_hint(ops->bus);
}

void ops_set_query_timeout(struct ops *ops, int64_t timeout_ms)
{
    store_free(ops->store);
    ops->store =
        store_new(ops->loop, ops->settings, MAX(timeout_ms, ops->settings->postgres.timeout_ms));
    if (ops->cluster.map_version != 0)
        store_set_cluster(ops->store, &ops->cluster);
}

void ops_on_done(void *context, const struct error *error)
{
    struct ops_call *call = context;
    error_keep_first(&call->error, error);
    call->done = true;
}

bool ops_wait(struct ops *ops, struct ops_call *call, struct error *error)
{
    while (!call->done)
        lio_loop_turn(ops->loop, PAUSE_MAX_MS);
    if (call->error.status != STATUS_OK)
        *error = call->error;
    return call->error.status == STATUS_OK;
}

void ops_calls_init(struct ops_calls *calls)
{
    calls->call = (struct ops_call){0};
    join_init(&calls->join, ops_on_done, &calls->call);
    join_add(&calls->join);
}

bool ops_calls_wait(struct ops *ops, struct ops_calls *calls, struct error *error)
{
    join_done(&calls->join, NULL);
    return ops_wait(ops, &calls->call, error);
}

struct user ops_user(const struct ops *ops, const char *name)
{
    struct user user = {.number = user_number(ops->cluster.hash_key, name, strlen(name))};
    snprintf(user.name, sizeof user.name, "%s", name);
    return user;
}

struct ops_poll ops_poll_start(int64_t timeout_ms)
{
    return (struct ops_poll){clock_steady_us(), timeout_ms};
}

static void on_pause_over(void *call)
{
    ops_on_done(call, NULL);
}

bool ops_poll_again(struct ops *ops, const struct ops_poll *poll)
{
    int64_t waited_ms = (clock_steady_us() - poll->started_us) / 1000;
    if (waited_ms >= poll->timeout_ms)
        return false;

    /* Each pause is a tenth of the wait so far, which bounds the share that is lost by pausing. */
    int64_t pause_ms = MIN(MAX(waited_ms / 10, PAUSE_MIN_MS), PAUSE_MAX_MS);
    struct ops_call call = {0};
    struct lio_timer timer = {0};
    lio_timer_start(ops->loop, &timer, (uint64_t)pause_ms, on_pause_over, &call);
    return ops_wait(ops, &call, &call.error);
}

bool ops_catch_up(struct ops *ops, struct error *error)
{
    int64_t catch_up_request;
    if (!process_list_request_catch_up(ops->store, &catch_up_request, error))
        return false;
    struct ops_poll poll = ops_poll_start(CATCH_UP_TIMEOUT_MS);
    while (!process_list_check_catch_up(ops->store, catch_up_request, error)) {
        ops_hint(ops);
        ops->progress("waiting for every process to catch up");
        if (error->status != STATUS_OVERLOADED || !ops_poll_again(ops, &poll))
            return false;
    }
    *error = (struct error){0};
    return true;
}

bool ops_take_admin_lock(struct ops *ops, struct error *error)
{
    struct ops_poll poll = ops_poll_start(LOCK_TIMEOUT_MS);
    for (bool taken; admin_try_lock(ops->store, &taken, error);) {
        if (taken)
            return true;
        ops->progress("waiting for another migration or move to end");
        if (!ops_poll_again(ops, &poll))
            return error_set(error, STATUS_CONFLICT, "another migration or move is still running");
    }
    return false;
}
