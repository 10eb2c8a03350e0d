#include <inttypes.h>
#include <stdlib.h>

#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "ops/shard_report.h"

enum {
    BUSIEST_SHOWN = 5
};

static void print_usage(const char *label, const struct shard_usage *usage,
                        const struct shard_usage *total)
{
    terminal_line(stdout, "%-30s %12" PRId64 " %6.1f%% %10.1f %6.1f%%", label, usage->posts,
                  100 * shard_share(usage->rows, total->rows), (double)usage->calls / 60,
                  100 * shard_share(usage->calls, total->calls));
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
        snprintf(label, sizeof label, "%5d on %s", order[i], shard_report_owner(report, order[i]));
        print_usage(label, &report->shards[order[i]], &report->total);
    }
}

static void print_text(struct shard_report *report, bool all)
{
    const struct cluster *cluster = &report->cluster;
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
    struct shard_report report;
    bool taken = WAIT_FOR(ctl->ops.loop, error, shard_report_take, ctl->ops.store, &report);
    if (taken && ctl->line.json)
        terminal_json(shard_report_to_json(&report));
    else if (taken)
        print_text(&report, command_line_option(&ctl->line, "all") != NULL);
    shard_report_fini(&report);
    return taken;
}

const struct command shard_status_command = {
    .name = "shard status",
    .summary = "show each server's share of the data and the load, and the busiest shards",
    .options = {{"all", NULL, "list every shard"}},
    .query_timeout_ms = SHARD_REPORT_QUERY_TIMEOUT_MS,
    .uses = "",
    .run = run,
};
