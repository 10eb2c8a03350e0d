#include <inttypes.h>
#include <stdlib.h>

#include "commands.h"
#include "ctl.h"
#include "store/move.h"
#include "store/shards.h"

enum {
    QUERY_TIMEOUT_MS = 600000,
    BUSIEST_SHOWN = 5,
};

struct shard_report {
    const struct cluster *cluster;
    struct shard_usage shards[SHARD_COUNT];
    struct shard_usage servers[SERVERS_MAX];
    struct shard_usage total;
    struct move move;
};

static void add_usage(struct shard_usage *sum, const struct shard_usage *part)
{
    sum->posts += part->posts;
    sum->rows += part->rows;
    sum->calls += part->calls;
}

static double share(int64_t part, int64_t total)
{
    return total > 0 ? (double)part / (double)total : 0;
}

static const char *owner_of(const struct shard_report *report, int shard)
{
    return report->cluster->servers[report->cluster->node_of_shard[shard]].name;
}

/* Adds the figures to `json`, and returns it. */
static json_t *with_usage(json_t *json, const struct shard_usage *usage,
                          const struct shard_usage *total)
{
    json_object_update_new(json,
                           json_pack("{s:I, s:I, s:f, s:f, s:f}", "posts", usage->posts, "rows",
                                     usage->rows, "data_share", share(usage->rows, total->rows),
                                     "calls_per_second", (double)usage->calls / 60, "load_share",
                                     share(usage->calls, total->calls)));
    return json;
}

static void print_json(const struct shard_report *report)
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
        json_t *entry = json_pack("{s:i, s:s}", "shard", shard, "server", owner_of(report, shard));
        json_array_append_new(shards, with_usage(entry, &report->shards[shard], &report->total));
    }
    const struct move *move = &report->move;
    json_t *moving =
        move->version == 0
            ? NULL
            : json_pack("{s:s, s:s, s:I, s:b}", "from", cluster->servers[move->source].name, "to",
                        cluster->servers[move->target].name, "shards",
                        (json_int_t)move->shards.count, "switched", move->switched);
    terminal_json(
        json_pack("{s:o, s:o, s:o?}", "servers", servers, "shards", shards, "move", moving));
}

static void print_usage(const char *label, const struct shard_usage *usage,
                        const struct shard_usage *total)
{
    terminal_line(stdout, "%-30s %12" PRId64 " %6.1f%% %10.1f %6.1f%%", label, usage->posts,
                  100 * share(usage->rows, total->rows), (double)usage->calls / 60,
                  100 * share(usage->calls, total->calls));
}

static int busiest_first(const void *left, const void *right, void *shards)
{
    const struct shard_usage *a = (const struct shard_usage *)shards + *(const int *)left;
    const struct shard_usage *b = (const struct shard_usage *)shards + *(const int *)right;
    if (a->calls != b->calls)
        return a->calls < b->calls ? 1 : -1;
    return (a->rows < b->rows) - (a->rows > b->rows);
}

static void print_shards(struct shard_report *report, int count)
{
    int order[SHARD_COUNT];
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        order[shard] = shard;
    qsort_r(order, SHARD_COUNT, sizeof *order, busiest_first, report->shards);
    terminal_line(stdout, "%s", "");
    terminal_line(stdout, "the busiest shards:");
    for (int i = 0; i < count; i++) {
        char label[96];
        snprintf(label, sizeof label, "%5d on %s", order[i], owner_of(report, order[i]));
        print_usage(label, &report->shards[order[i]], &report->total);
    }
}

static void print_text(struct shard_report *report, bool all)
{
    const struct cluster *cluster = report->cluster;
    terminal_line(stdout, "%-14s %7s %7s %12s %7s %10s %7s", "server", "weight", "shards", "posts",
                  "data", "calls/s", "load");
    CLUSTER_FOREACH_NODE (node, cluster) {
        char label[96];
        snprintf(label, sizeof label, "%-14s %7" PRId64 " %7d", cluster->servers[node].name,
                 cluster->servers[node].weight, cluster_shard_count(cluster, node));
        print_usage(label, &report->servers[node], &report->total);
    }
    print_shards(report, all ? SHARD_COUNT : BUSIEST_SHOWN);
    const struct move *move = &report->move;
    if (move->version != 0)
        terminal_line(stdout,
                      "a move of %zu shards from %s to %s is unfinished; if no feedctl is at it, "
                      "run its command again",
                      move->shards.count, cluster->servers[move->source].name,
                      cluster->servers[move->target].name);
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct shard_report report = {.cluster = &ctl->cluster};
    if (!shards_measure(ctl->store, report.shards, error) ||
        !move_read(ctl->store, &report.move, error))
        return false;
    bool loaded = ctl_load_cluster(ctl, error); /* again, for the servers of a move just begun */
    for (int shard = 0; loaded && shard < SHARD_COUNT; shard++) {
        add_usage(&report.servers[ctl->cluster.node_of_shard[shard]], &report.shards[shard]);
        add_usage(&report.total, &report.shards[shard]);
    }
    if (loaded && ctl->line.json)
        print_json(&report);
    else if (loaded)
        print_text(&report, command_line_option(&ctl->line, "all") != NULL);
    numbers_fini(&report.move.shards);
    return loaded;
}

const struct command shard_status_command = {
    .name = "shard status",
    .summary = "show each server's share of the data and the load, and the busiest shards",
    .options = {{"all", NULL, "list every shard"}},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .run = run,
};
