#include "ops/shard_report.h"

static void add_usage(struct shard_usage *sum, const struct shard_usage *part)
{
    sum->posts += part->posts;
    sum->rows += part->rows;
    sum->calls += part->calls;
}

bool shard_report_take(struct ops *ops, struct shard_report *report, struct error *error)
{
    *report = (struct shard_report){.cluster = &ops->cluster};
    /* The map is loaded again, since a move may have begun to a server that is new. */
    if (!shards_measure(ops->store, report->shards, error) ||
        !move_read(ops->store, &report->move, error) || !ops_load_cluster(ops, error))
        return false;
    for (int shard = 0; shard < SHARD_COUNT; shard++) {
        add_usage(&report->servers[ops->cluster.node_of_shard[shard]], &report->shards[shard]);
        add_usage(&report->total, &report->shards[shard]);
    }
    return true;
}

void shard_report_fini(struct shard_report *report)
{
    numbers_fini(&report->move.shards);
}

double shard_share(int64_t part, int64_t total)
{
    return total > 0 ? (double)part / (double)total : 0;
}

const char *shard_report_owner(const struct shard_report *report, int shard)
{
    return report->cluster->servers[report->cluster->node_of_shard[shard]].name;
}

/* Adds the figures to `json`, and returns it. */
static json_t *with_usage(json_t *json, const struct shard_usage *usage,
                          const struct shard_usage *total)
{
    json_object_update_new(json, json_pack("{s:I, s:I, s:f, s:f, s:f}", "posts", usage->posts,
                                           "rows", usage->rows, "data_share",
                                           shard_share(usage->rows, total->rows),
                                           "calls_per_second", (double)usage->calls / 60,
                                           "load_share", shard_share(usage->calls, total->calls)));
    return json;
}

json_t *shard_report_to_json(const struct shard_report *report)
{
    const struct cluster *cluster = report->cluster;
    json_t *servers = json_array();
    CLUSTER_FOREACH_NODE (node, cluster) {
        json_t *server =
            json_pack("{s:s, s:I, s:i}", "name", cluster->servers[node].name, "weight",
                      cluster->servers[node].weight, "shards", cluster_shard_count(cluster, node));
        json_array_append_new(servers, with_usage(server, &report->servers[node], &report->total));
    }
    json_t *shards = json_array();
    for (int shard = 0; shard < SHARD_COUNT; shard++) {
        json_t *entry =
            json_pack("{s:i, s:s}", "shard", shard, "server", shard_report_owner(report, shard));
        json_array_append_new(shards, with_usage(entry, &report->shards[shard], &report->total));
    }
    const struct move *move = &report->move;
    json_t *moving =
        move->version == 0
            ? NULL
            : json_pack("{s:s, s:s, s:I, s:b}", "from", cluster->servers[move->source].name, "to",
                        cluster->servers[move->target].name, "shards",
                        (json_int_t)move->shards.count, "switched", move->switched);
    return json_pack("{s:o, s:o, s:o?}", "servers", servers, "shards", shards, "move", moving);
}
