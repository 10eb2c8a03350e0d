#include "ops/shard_report.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "store/cluster/load.h"

static step_fn read_sizes, read_calls, read_move, load_map, add_up;
static step_fn *const steps[] = {read_sizes, read_calls, read_move, load_map, add_up, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    struct shard_report *report;
    done_fn *done;
    void *context;
};

static done_fn end;

void shard_report_take(struct store *store, struct shard_report *report, done_fn *done,
                       void *context)
{
    *report = (struct shard_report){0};
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store, .report = report, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

static void read_sizes(void *context)
{
    struct operation *op = context;
    shard_usage_read_sizes(op->store, op->report->shards, AWAIT(&op->steps));
}

static void read_calls(void *context)
{
    struct operation *op = context;
    shard_usage_read_calls(op->store, op->report->shards, AWAIT(&op->steps));
}

static void read_move(void *context)
{
    struct operation *op = context;
    current_move_read(op->store, &op->report->move, AWAIT(&op->steps));
}

/* It comes after the move, which may be to a server that the store's map does not have. */
static void load_map(void *context)
{
    struct operation *op = context;
    cluster_load(op->store, &op->report->cluster, AWAIT(&op->steps));
}

static void add_usage(struct shard_usage *sum, const struct shard_usage *part)
{
    sum->posts += part->posts;
    sum->rows += part->rows;
    sum->calls += part->calls;
}

static void add_up(void *context)
{
    struct operation *op = context;
    struct shard_report *report = op->report;
    for (int shard = 0; shard < SHARD_COUNT; shard++) {
        add_usage(&report->servers[report->cluster.node_of_shard[shard]], &report->shards[shard]);
        add_usage(&report->total, &report->shards[shard]);
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

void shard_report_fini(struct shard_report *report)
{
    numbers_fini(&report->move.shards);
    cluster_fini(&report->cluster);
}

double shard_share(int64_t part, int64_t total)
{
    return total > 0 ? (double)part / (double)total : 0;
}

const char *shard_report_owner(const struct shard_report *report, int shard)
{
    return report->cluster.servers[report->cluster.node_of_shard[shard]].name;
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
    const struct cluster *cluster = &report->cluster;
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
