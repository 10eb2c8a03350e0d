#include "store/admin/migrate.h"

#include <inttypes.h>

#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"

enum {
    QUERY_TIMEOUT_MS = 60000,
};

static void print_json(const struct cluster *cluster, const struct migrated_server *servers)
{
    json_t *list = json_array();
    CLUSTER_FOREACH_NODE (i, cluster)
        json_array_append_new(list, json_pack("{s:s, s:I, s:I}", "name", cluster->servers[i].name,
                                              "schema_before", servers[i].version_before, "shards",
                                              servers[i].shards));
    terminal_json(json_pack("{s:i, s:o}", "schema", SCHEMA_VERSION, "servers", list));
}

static void print_text(const struct cluster *cluster, const struct migrated_server *servers)
{
    CLUSTER_FOREACH_NODE (i, cluster) {
        const char *change = servers[i].version_before == 0               ? "created"
                             : servers[i].version_before < SCHEMA_VERSION ? "upgraded"
                                                                          : "up to date";
        terminal_line(stdout, "%s: %s, with schema %d and %" PRId64 " shards",
                      cluster->servers[i].name, change, SCHEMA_VERSION, servers[i].shards);
    }
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct migrated_server servers[SERVERS_MAX];
    if (!ops_take_admin_lock(&ctl->ops, error) ||
        !migrate_run(ctl->ops.store, ctl->ops.operator_name, servers, error))
        return false;
    if (ctl->line.json)
        print_json(store_cluster(ctl->ops.store), servers);
    else
        print_text(store_cluster(ctl->ops.store), servers);
    return true;
}

const struct command migrate_command = {
    .name = "migrate",
    .summary = "create or upgrade the schema on every server",
    .needs = NEEDS_STORE,
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "live",
    .run = run,
};
