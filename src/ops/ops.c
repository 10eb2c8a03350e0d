#include "ops/ops.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

void ops_init(struct ops *ops, struct lio_loop *loop, const struct settings *settings,
              progress_fn *progress)
{
    *ops = (struct ops){.settings = settings, .progress = progress, .loop = loop};
    struct utsname system = {0};
    uname(&system);
    struct passwd entry;
    struct passwd *account = NULL;
    char strings[1024];
    getpwuid_r(getuid(), &entry, strings, sizeof strings, &account);
    snprintf(ops->operator_name, sizeof ops->operator_name, "%.64s@%s",
             account != NULL ? account->pw_name : "unknown", system.nodename);
}

void ops_open_store(struct ops *ops, int64_t timeout_ms)
{
    ops->store = store_new(ops->loop, ops->settings,
                           MAX(timeout_ms, ops->settings->postgres.timeout_ms), STORE_FOR_TOOL);
    if (ops->cluster.map_version != 0)
        store_set_cluster(ops->store, &ops->cluster);
}

struct timelines *ops_timelines(struct ops *ops)
{
    if (ops->timelines == NULL)
        ops->timelines = timelines_new(ops->loop, ops->settings, &ops->namespace);
    return ops->timelines;
}

struct bus *ops_bus(struct ops *ops)
{
    if (ops->bus == NULL)
        ops->bus = bus_new(ops->settings, &ops->namespace, &ops->bus_error);
    return ops->bus;
}

void ops_hint(struct ops *ops)
{
    if (ops_bus(ops) != NULL && bus_is_connected(ops->bus))
        bus_hint(ops->bus);
}
