/* Asks every part at once, and reports on the rest whichever of them is down. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/timestamp.h"
#include "cache/timeline_keys.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/webhook/report.h"
#include "store/admin/backlog.h"
#include "store/cluster/process_list.h"
#include "store/cluster/settings_history.h"

struct server_status {
    struct call call;
    struct backlog backlog;
};

struct status_report {
    struct server_status servers[SERVERS_MAX]; /* by node */
    struct backlog backlog;                    /* of those that answered */
    int64_t settings_version;                  /* 0 if the home server did not answer */
    struct buf not_in_force; /* a line for each live setting that the file has otherwise */
    struct process_list live;
    struct call redis;
    struct redis_usage redis_usage;
    struct error nats;
    json_t *webhook;
    struct error first_failure;
};

static void read_home(struct ctl *ctl, struct status_report *report)
{
    struct history history;
    struct error error = {0};
    if (WAIT_FOR(ctl->ops.loop, &error, history_read, ctl->ops.store, 1, &ctl->live_fallback,
                 &history) &&
        WAIT_FOR(ctl->ops.loop, &error, process_list_read, ctl->ops.store, &report->live)) {
        report->settings_version = history.entries[0].version;
        live_settings_list_ignored(&ctl->live_fallback, &history.entries[0].live,
                                   &report->not_in_force);
    }
    error_keep_first(&report->first_failure, error_if_any(&error));
    history_fini(&history);
}

static void wait_for_server(struct ctl *ctl, struct status_report *report, int node)
{
    struct server_status *server = &report->servers[node];
    struct error error;
    if (!call_wait(ctl->ops.loop, &server->call, &error)) {
        error_keep_first(&report->first_failure, &error);
        return;
    }
    report->backlog.rows += server->backlog.rows;
    report->backlog.retried += server->backlog.retried;
    report->backlog.set_aside += server->backlog.set_aside;
    report->backlog.queued += server->backlog.queued;
    report->backlog.marked += server->backlog.marked;
    report->backlog.oldest_age_ms =
        MAX(report->backlog.oldest_age_ms, server->backlog.oldest_age_ms);
    if (node == STORE_HOME)
        read_home(ctl, report);
}

static void gather(struct ctl *ctl, struct status_report *report)
{
    load_cluster(&ctl->ops, &(struct error){0}); /* without it, the lines of [servers] are asked */
    timelines_read_usage(ops_timelines(&ctl->ops), &report->redis_usage, call_done, &report->redis);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        backlog_read(ctl->ops.store, node, INT64_MAX, &report->servers[node].backlog, call_done,
                     &report->servers[node].call);

    wait_for_nats(&ctl->ops, &report->nats);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        wait_for_server(ctl, report, node);
    if (report->first_failure.status == STATUS_OK)
        report->webhook = webhook_report_read(ctl);
    struct error error;
    if (!call_wait(ctl->ops.loop, &report->redis, &error))
        error_keep_first(&report->first_failure, &error);
    error_keep_first(&report->first_failure, error_if_any(&report->nats));
}

/* Takes over `figures`, which count only for a part that has answered. */
static json_t *part_to_json(const char *name, const struct error *error, json_t *figures)
{
    bool reachable = error->status == STATUS_OK;
    json_t *part = json_pack("{s:s*, s:b, s:s*}", "name", name, "reachable", reachable, "error",
                             reachable ? NULL : error->detail);
    if (reachable)
        json_object_update(part, figures);
    json_decref(figures);
    return part;
}

static json_t *backlog_to_json(const struct backlog *backlog)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "writes", backlog->rows, "oldest_age_ms",
                     backlog->oldest_age_ms, "retried", backlog->retried, "marked", backlog->marked,
                     "set_aside", backlog->set_aside);
}

static json_t *process_to_json(const struct live_process *process)
{
    return json_pack("{s:s, s:s, s:I, s:s, s:s?, s:s, s:I}", "role", process->role, "host",
                     process->host, "pid", process->pid, "version", process->version, "url",
                     process->url, "started_at", timestamp_format(process->started_ms).text,
                     "settings_version", process->settings_version);
}

static void print_json(const struct cluster *cluster, const struct status_report *report)
{
    json_t *servers = json_array();
    CLUSTER_FOREACH_NODE (node, cluster) {
        const struct server_status *server = &report->servers[node];
        json_t *figures =
            json_pack("{s:I, s:I, s:I, s:o}", "shards", server->backlog.shards, "upgrade_tasks",
                      server->backlog.upgrade_tasks, "clock_lead_ms", server->backlog.clock_lead_ms,
                      "backlog", backlog_to_json(&server->backlog));
        json_array_append_new(
            servers, part_to_json(cluster->servers[node].name, &server->call.error, figures));
    }
    json_t *processes = json_array();
    for (size_t i = 0; i < report->live.count; i++)
        json_array_append_new(processes, process_to_json(&report->live.processes[i]));

    const struct redis_usage *usage = &report->redis_usage;
    json_t *redis = json_pack("{s:I, s:I, s:I}", "keys", usage->keys, "used_bytes",
                              usage->used_bytes, "max_bytes", usage->max_bytes);
    json_t *version = report->settings_version > 0 ? json_integer(report->settings_version) : NULL;
    terminal_json(json_pack("{s:o?, s:s?, s:o, s:o, s:o, s:o, s:o, s:I, s:O?}", "settings_version",
                            version, "settings_not_in_force", report->not_in_force.data,
                            "processes", processes, "backlog", backlog_to_json(&report->backlog),
                            "servers", servers, "redis",
                            part_to_json(NULL, &report->redis.error, redis), "nats",
                            part_to_json(NULL, &report->nats, NULL), "notifications_waiting",
                            report->backlog.queued, "webhook", report->webhook));
}

static void print_processes(const struct status_report *report)
{
    if (report->settings_version == 0) {
        terminal_line(stdout, "settings and processes: unknown without the home server");
        return;
    }
    terminal_line(stdout, "settings: version %" PRId64, report->settings_version);
    for (const char *line = report->not_in_force.data; line != NULL && *line != '\0';
         line += strcspn(line, "\n") + 1)
        terminal_line(stdout, "  %.*s", (int)strcspn(line, "\n"), line);
    terminal_line(stdout, "processes: %zu", report->live.count);
    for (size_t i = 0; i < report->live.count; i++) {
        const struct live_process *process = &report->live.processes[i];
        terminal_line(stdout, "  %-6s  pid %" PRId64 " on %s, feedd %s, settings %" PRId64 "%s%s",
                      process->role, process->pid, process->host, process->version,
                      process->settings_version, process->url != NULL ? ", " : "",
                      process->url != NULL ? process->url : "");
    }
}

static void print_backlog(const struct backlog *backlog)
{
    if (backlog->rows == 0)
        terminal_line(stdout, "backlog: none");
    else
        terminal_line(stdout,
                      "backlog: %" PRId64 " writes, the oldest %.1f s old; %" PRId64
                      " tried %d times or more, %" PRId64 " marked",
                      backlog->rows, (double)backlog->oldest_age_ms / 1000, backlog->retried,
                      BACKLOG_MANY_ATTEMPTS, backlog->marked);
    if (backlog->set_aside > 0)
        terminal_line(stdout,
                      "set aside: %" PRId64
                      " writes that cannot be finished; a worker's log says why",
                      backlog->set_aside);
}

static bool print_if_down(const char *name, const struct error *error)
{
    if (error->status != STATUS_OK)
        terminal_line(stdout, "  %-6s  DOWN: %s", name, error->detail);
    return error->status != STATUS_OK;
}

static void print_server(const char *name, const struct backlog *backlog)
{
    terminal_line(stdout, "  %-6s  up, %" PRId64 " shards, backlog %" PRId64, name, backlog->shards,
                  backlog->rows);
    if (backlog->upgrade_tasks > 0)
        terminal_line(
            stdout, "          unfinished tasks of an upgrade: %" PRId64 "; run `feedctl migrate`",
            backlog->upgrade_tasks);
    if (backlog->clock_lead_ms >= 1000)
        terminal_line(stdout, "          new posts are dated %" PRId64 " s ahead of its clock",
                      backlog->clock_lead_ms / 1000);
}

static void print_text(const struct cluster *cluster, const struct status_report *report)
{
    print_processes(report);
    print_backlog(&report->backlog);
    if (report->backlog.queued > 0)
        terminal_line(stdout, "notifications: %" PRId64 " batches wait", report->backlog.queued);
    webhook_report_print(report->webhook);
    terminal_line(stdout, "servers:");
    CLUSTER_FOREACH_NODE (node, cluster) {
        const char *name = cluster->servers[node].name;
        const struct server_status *server = &report->servers[node];
        if (!print_if_down(name, &server->call.error))
            print_server(name, &server->backlog);
    }
    if (!print_if_down("Redis", &report->redis.error))
        terminal_line(stdout, "  %-6s  up, %" PRId64 " keys, %.1f MB", "Redis",
                      report->redis_usage.keys, (double)report->redis_usage.used_bytes / (1 << 20));
    if (!print_if_down("NATS", &report->nats))
        terminal_line(stdout, "  %-6s  up", "NATS");
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct status_report *report = mem_new(sizeof *report);
    gather(ctl, report);
    if (ctl->line.json)
        print_json(store_cluster(ctl->ops.store), report);
    else
        print_text(store_cluster(ctl->ops.store), report);
    *error = report->first_failure;
    process_list_fini(&report->live);
    buf_fini(&report->not_in_force);
    json_decref(report->webhook);
    free(report);
    return error->status == STATUS_OK;
}

const struct command status_command = {
    .name = "status",
    .summary = "show the processes, settings version, backlog and servers",
    .needs = NEEDS_STORE,
    .uses = "redis nats webhook.url",
    .run = run,
};
