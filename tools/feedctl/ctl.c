#include "ctl.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/cluster_load.h"
#include "store/conninfo.h"
#include "store/migrate.h"
#include "store/roster.h"

enum {
    PAUSE_MIN_MS = 2,
    PAUSE_MAX_MS = 100,
    ROLL_CALL_TIMEOUT_MS = 15000,
    TURN_TIMEOUT_MS = 600000,
};

static bool load_settings(struct ctl *ctl, struct error *error)
{
    ctl->config_path = ctl->line.config != NULL ? ctl->line.config : getenv("FEEDD_CONFIG");
    if (ctl->config_path == NULL || ctl->config_path[0] == '\0')
        return error_set(error, STATUS_INVALID,
                         "name the settings file with --config or FEEDD_CONFIG");

    struct buf mistakes = {0};
    bool valid = settings_load(&ctl->settings, ctl->config_path, NULL, &mistakes);
    if (conninfo_check_all(&ctl->settings, ctl->config_path, &mistakes) && valid)
        return true;
    fputs(mistakes.data, stderr);
    buf_fini(&mistakes);
    return error_set(error, STATUS_INVALID, "the settings are not valid, so nothing was done");
}

bool ctl_load_cluster(struct ctl *ctl, struct error *error)
{
    struct ctl_call call = {0};
    cluster_load(ctl->store, &ctl->cluster, ctl_on_done, &call);
    if (!ctl_wait(ctl, &call, error))
        return false;
    store_set_cluster(ctl->store, &ctl->cluster);
    return true;
}

bool ctl_init(struct ctl *ctl, struct error *error)
{
    const struct command *command = ctl->line.command;
    if (!load_settings(ctl, error))
        return false;
    if (command->needs == NEEDS_SETTINGS)
        return true;

    ctl->loop = lio_loop_new();
    ctl->store = store_new(ctl->loop, &ctl->settings, ctl->settings.postgres.timeout_ms);
    if (command->needs == NEEDS_CLUSTER && !ctl_load_cluster(ctl, error))
        return false;
    if (command->query_timeout_ms > 0)
        ctl_set_query_timeout(ctl, command->query_timeout_ms);
    return true;
}

struct timelines *ctl_timelines(struct ctl *ctl)
{
    if (ctl->timelines == NULL)
        ctl->timelines = timelines_new(ctl->loop, &ctl->settings);
    return ctl->timelines;
}

struct bus *ctl_bus(struct ctl *ctl)
{
    if (ctl->bus == NULL)
        ctl->bus = bus_new(&ctl->settings, &ctl->bus_error);
    return ctl->bus;
}

void ctl_hint(struct ctl *ctl)
{
    if (ctl_bus(ctl) != NULL && bus_is_connected(ctl->bus))
        bus_hint(ctl->bus);
}

void ctl_set_query_timeout(struct ctl *ctl, int64_t timeout_ms)
{
    store_free(ctl->store);
    ctl->store =
        store_new(ctl->loop, &ctl->settings, MAX(timeout_ms, ctl->settings.postgres.timeout_ms));
    if (ctl->cluster.map_version != 0)
        store_set_cluster(ctl->store, &ctl->cluster);
}

struct ctl_operator ctl_operator(void)
{
    struct utsname system = {0};
    uname(&system);
    const struct passwd *account = getpwuid(getuid());
    struct ctl_operator name;
    snprintf(name.text, sizeof name.text, "%.64s@%s",
             account != NULL ? account->pw_name : "unknown", system.nodename);
    return name;
}

void ctl_fini(struct ctl *ctl)
{
    if (ctl->bus != NULL)
        bus_free(ctl->bus);
    if (ctl->timelines != NULL)
        timelines_free(ctl->timelines);
    if (ctl->loop != NULL) {
        store_free(ctl->store);
        lio_loop_free(ctl->loop);
    }
    cluster_fini(&ctl->cluster);
    settings_fini(&ctl->settings);
}

void ctl_on_done(void *context, const struct error *error)
{
    struct ctl_call *call = context;
    error_keep_first(&call->error, error);
    call->done = true;
}

bool ctl_wait(struct ctl *ctl, struct ctl_call *call, struct error *error)
{
    while (!call->done)
        lio_loop_turn(ctl->loop, PAUSE_MAX_MS);
    if (call->error.status != STATUS_OK)
        *error = call->error;
    return call->error.status == STATUS_OK;
}

void ctl_calls_init(struct ctl_calls *calls)
{
    calls->call = (struct ctl_call){0};
    join_init(&calls->join, ctl_on_done, &calls->call);
    join_add(&calls->join);
}

bool ctl_calls_wait(struct ctl *ctl, struct ctl_calls *calls, struct error *error)
{
    join_done(&calls->join, NULL);
    return ctl_wait(ctl, &calls->call, error);
}

struct user ctl_user(const struct ctl *ctl, const char *name)
{
    struct user user = {.number = user_number(ctl->cluster.hash_key, name, strlen(name))};
    snprintf(user.name, sizeof user.name, "%s", name);
    return user;
}

struct ctl_poll ctl_poll_start(int64_t timeout_ms)
{
    return (struct ctl_poll){clock_steady_us(), timeout_ms};
}

static void on_pause_over(void *call)
{
    ctl_on_done(call, NULL);
}

bool ctl_poll_again(struct ctl *ctl, const struct ctl_poll *poll)
{
    int64_t waited_ms = (clock_steady_us() - poll->started_us) / 1000;
    if (waited_ms >= poll->timeout_ms)
        return false;

    /* Each pause is a tenth of the wait so far, which bounds the share that is lost by pausing. */
    int64_t pause_ms = MIN(MAX(waited_ms / 10, PAUSE_MIN_MS), PAUSE_MAX_MS);
    struct ctl_call call = {0};
    struct lio_timer timer = {0};
    lio_timer_start(ctl->loop, &timer, (uint64_t)pause_ms, on_pause_over, &call);
    return ctl_wait(ctl, &call, &call.error);
}

bool ctl_catch_up(struct ctl *ctl, struct error *error)
{
    int64_t roll_call;
    if (!roster_raise_roll_call(ctl->store, &roll_call, error))
        return false;
    struct ctl_poll poll = ctl_poll_start(ROLL_CALL_TIMEOUT_MS);
    while (!roster_check_roll_call(ctl->store, roll_call, error)) {
        ctl_hint(ctl);
        terminal_progress("waiting for every process to catch up");
        if (error->status != STATUS_OVERLOADED || !ctl_poll_again(ctl, &poll))
            return false;
    }
    *error = (struct error){0};
    return true;
}

bool ctl_take_turn(struct ctl *ctl, struct error *error)
{
    struct ctl_poll poll = ctl_poll_start(TURN_TIMEOUT_MS);
    for (bool taken; migrate_take_turn(ctl->store, &taken, error);) {
        if (taken)
            return true;
        terminal_progress("waiting for another migration or move to end");
        if (!ctl_poll_again(ctl, &poll))
            return error_set(error, STATUS_CONFLICT, "another migration or move is still running");
    }
    return false;
}
