#include "service/sync/schema_watch.h"

#include <sys/param.h>

#include "base/log.h"
#include "store/log/tick.h"

void schema_watch_init(struct schema_watch *watch, struct store *store, struct view *view)
{
    *watch = (struct schema_watch){.store = store, .view = view};
    for (int node = 0; node < SERVERS_MAX; node++)
        watch->servers[node] = (struct watched_schema){.watch = watch, .node = node};
}

static void publish(struct schema_watch *watch)
{
    int64_t other = 0;
    STORE_FOREACH_NODE (node, watch->store)
        other = MAX(other, watch->servers[node].other);
    view_set_other_schema(watch->view, other);
}

void schema_watch_clear(struct schema_watch *watch, int node)
{
    watch->servers[node].other = 0;
    publish(watch);
}

static void on_version(void *context, const struct error *error)
{
    struct watched_schema *server = context;
    struct schema_watch *watch = server->watch;
    struct error mismatch;
    server->asking = false;
    if (error != NULL || server->answer == server->other)
        return;
    const char *name = store_server_name(watch->store, server->node);
    server->other = cluster_check_schema(name, server->answer, &mismatch) ? 0 : server->answer;
    if (server->other != 0)
        log_warn("not serving", "cause", mismatch.detail);
    publish(watch);
}

void schema_watch_ask(struct schema_watch *watch, int node)
{
    struct watched_schema *server = &watch->servers[node];
    if (server->asking)
        return;
    server->asking = true;
    tick_read_schema_version(watch->store, node, &server->answer, on_version, server);
}
