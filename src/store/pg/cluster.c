#include "store/pg/cluster.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "store/schema/schema.h"

int cluster_next_node(const struct cluster *cluster, int node)
{
    do
        node++;
    while (node < cluster->node_count && cluster->servers[node].name == NULL);
    return node;
}

bool cluster_has_node(const struct cluster *cluster, int node)
{
    return node < cluster->node_count && cluster->servers[node].name != NULL;
}

int cluster_server_count(const struct cluster *cluster)
{
    int count = 0;
    CLUSTER_FOREACH_NODE (node, cluster)
        count++;
    return count;
}

int cluster_shard_count(const struct cluster *cluster, int node)
{
    int count = 0;
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        count += cluster->node_of_shard[shard] == node;
    return count;
}

int cluster_find_node(const struct cluster *cluster, const char *name)
{
    CLUSTER_FOREACH_NODE (node, cluster)
        if (strcmp(cluster->servers[node].name, name) == 0)
            return node;
    return -1;
}

void cluster_set_server(struct cluster *cluster, int node, const char *name, const char *conninfo)
{
    struct cluster_server *server = &cluster->servers[node];
    struct cluster_server old = *server;
    server->name = mem_copy_string(name);
    server->conninfo = mem_copy_string(conninfo);
    cluster->node_count = MAX(cluster->node_count, node + 1);
    free(old.name);
    free(old.conninfo);
}

void cluster_init_from_settings(struct cluster *cluster, const struct settings *settings)
{
    *cluster = (struct cluster){0};
    for (size_t line = 0; line < settings->servers.count; line++)
        cluster_set_server(cluster, (int)line, settings->servers.items[line].name,
                           settings->servers.items[line].conninfo);
}

void cluster_copy(struct cluster *to, const struct cluster *from)
{
    struct cluster copy = *from;
    for (int node = 0; node < from->node_count; node++) {
        copy.servers[node].name = mem_copy_string(from->servers[node].name);
        copy.servers[node].conninfo = mem_copy_string(from->servers[node].conninfo);
    }
    cluster_fini(to);
    *to = copy;
}

void cluster_fini(struct cluster *cluster)
{
    for (int node = 0; node < cluster->node_count; node++) {
        free(cluster->servers[node].name);
        free(cluster->servers[node].conninfo);
    }
    *cluster = (struct cluster){0};
}

bool cluster_check_schema(const char *server, int64_t version, struct error *error)
{
    int own = schema_version();
    const char *article = server != NULL ? "server " : "a PostgreSQL server";
    const char *name = server != NULL ? server : "";
    if (version < own)
        return error_set(error, STATUS_UNAVAILABLE,
                         "%s%s has schema %" PRId64 ", not %d; run `feedctl migrate`", article,
                         name, version, own);
    if (version > own)
        return error_set(error, STATUS_UNAVAILABLE,
                         "%s%s has schema %" PRId64 ", which is newer than this program's %d",
                         article, name, version, own);
    return true;
}
