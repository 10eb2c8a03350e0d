#include "ops/config_change.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/settings_table.h"
#include "base/steps.h"
#include "cache/timeline_keys.h"
#include "ops/backoff.h"
#include "store/cluster/process_list.h"
#include "store/stats/threshold_cost.h"

enum {
    APPLY_TIMEOUT_MS = 10000
};

static step_fn commit, start_report, request_catch_up, read_processes, check_processes,
    scan_timelines, shorten_expiries;
static step_fn *const steps[] = {commit,          start_report,   request_catch_up, read_processes,
                                 check_processes, scan_timelines, shorten_expiries, NULL};

static step_fn measure_before, measure_after, report_effect;
static step_fn *const dry_run_steps[] = {start_report, measure_before, measure_after, report_effect,
                                         NULL};

struct operation {
    struct steps steps;
    struct ops *ops;
    struct config_change *change;
    bool commits;
    int64_t catch_up_request;
    struct process_list live;
    json_t *seen; /* each process so far, by its id; NULL before the commit */
    struct backoff backoff;
    struct lio_timer pause;
    bool shortening;
    struct timeline_scan scan;
    size_t shortened;
    struct threshold_cost cost_before;
    struct threshold_cost cost_after;
    done_fn *done;
    void *context;
};

static done_fn end;

struct config_change config_change_from(const struct history_entry *before)
{
    return (struct config_change){
        .before = before,
        .after = {.version = before->version + 1, .live = before->live, .file = before->file},
    };
}

void config_change_apply(struct ops *ops, struct config_change *change, done_fn *done,
                         void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.ops = ops, .change = change, .done = done, .context = context};
    steps_run(&op->steps, change->dry_run ? dry_run_steps : steps, end, op);
}

static void commit(void *context)
{
    struct operation *op = context;
    const struct history_entry *before = op->change->before;
    struct history_entry *after = &op->change->after;
    after->changed_by = op->ops->operator_name;
    op->commits = memcmp(&after->live, &before->live, sizeof after->live) != 0 ||
                  memcmp(&after->file, &before->file, sizeof after->file) != 0;
    if (op->commits)
        history_add(op->ops->store, after, AWAIT(&op->steps));
}

/* A row for each setting whose value differs: {"key": ..., left_name: ..., right_name: ...}. */
static json_t *differences(const char *left_name, const struct live_settings *left,
                           const char *right_name, const struct live_settings *right)
{
    json_t *rows = json_array();
    SETTINGS_FOREACH (setting)
        if (setting->live && !live_setting_is_equal(setting, left, right))
            json_array_append_new(rows, json_pack("{s:s, s:o, s:o}", "key", setting->key, left_name,
                                                  live_setting_to_json(setting, left), right_name,
                                                  live_setting_to_json(setting, right)));
    return rows;
}

static void start_report(void *context)
{
    struct operation *op = context;
    struct config_change *change = op->change;
    const struct history_entry *before = change->before;
    const struct history_entry *after = &change->after;
    change->report = json_pack("{s:I, s:b, s:o}", "version",
                               (op->commits ? after : before)->version, "dry_run", change->dry_run,
                               "changes", differences("from", &before->live, "to", &after->live));
    if (change->lists_overrides)
        json_object_set_new(change->report, "overridden",
                            differences("value", &after->live, "file", &after->file));
    bool same_threshold = before->live.fanout_threshold == after->live.fanout_threshold;
    if (change->dry_run ? same_threshold : !op->commits)
        steps_finish(&op->steps);
}

/* It makes the processes report at once. */
static void request_catch_up(void *context)
{
    struct operation *op = context;
    op->seen = json_object();
    op->backoff = backoff_start(APPLY_TIMEOUT_MS);
    process_list_request_catch_up(op->ops->store, &op->catch_up_request, AWAIT(&op->steps));
}

static void read_processes(void *context)
{
    struct operation *op = context;
    process_list_fini(&op->live);
    process_list_read(op->ops->store, &op->live, AWAIT(&op->steps));
}

/* A process that is frozen or killed stops being live, which ends the wait for it. */
static void check_processes(void *context)
{
    struct operation *op = context;
    bool all_applied = true;
    for (size_t i = 0; i < op->live.count; i++) {
        const struct live_process *process = &op->live.processes[i];
        bool applied = process->settings_version >= op->change->after.version;
        all_applied &= applied;
        json_object_set_new(op->seen, quantity_format(QUANTITY_COUNT, process->id).text,
                            json_pack("{s:s, s:s, s:I, s:b}", "role", process->role, "host",
                                      process->host, "pid", process->pid, "applied", applied));
    }
    if (all_applied)
        return;
    ops_hint(op->ops);
    op->ops->progress("waiting for every process to apply it");
    uint64_t pause_ms;
    if (!backoff_next(&op->backoff, &pause_ms)) {
        steps_fail(&op->steps, ERROR(STATUS_UNAVAILABLE, "a live process has not applied it"));
        return;
    }
    lio_timer_start(op->ops->loop, &op->pause, pause_ms, steps_wake, steps_wait(&op->steps));
    steps_jump(&op->steps, read_processes);
}

/* Only a read renews an expiry, so a timeline that is idle already would keep the longer one. */
static void scan_timelines(void *context)
{
    struct operation *op = context;
    op->shortening =
        op->change->after.live.timeline_idle_ms < op->change->before->live.timeline_idle_ms;
    if (op->shortening)
        timelines_scan(ops_timelines(op->ops), &op->scan, AWAIT(&op->steps));
    else
        steps_finish(&op->steps);
}

static void shorten_expiries(void *context)
{
    struct operation *op = context;
    if (op->scan.users.count > 0)
        timelines_shorten(ops_timelines(op->ops), &op->scan.users,
                          op->change->after.live.timeline_idle_ms, AWAIT(&op->steps));
    op->shortened += op->scan.users.count;
    op->ops->progress("shortened the expiry of %zu timelines", op->shortened);
    if (!op->scan.ended)
        steps_jump(&op->steps, scan_timelines);
}

static void measure_before(void *context)
{
    struct operation *op = context;
    threshold_cost_read(op->ops->store, op->change->before->live.fanout_threshold, &op->cost_before,
                        AWAIT(&op->steps));
}

static void measure_after(void *context)
{
    struct operation *op = context;
    threshold_cost_read(op->ops->store, op->change->after.live.fanout_threshold, &op->cost_after,
                        AWAIT(&op->steps));
}

static json_t *cost_to_json(const struct threshold_cost *cost)
{
    return json_pack("{s:I, s:I, s:I}", "pulled_authors", cost->pulled_authors, "pulled_follows",
                     cost->pulled_follows, "deliveries", cost->deliveries);
}

static void report_effect(void *context)
{
    struct operation *op = context;
    const struct config_change *change = op->change;
    bool lower = change->after.live.fanout_threshold < change->before->live.fanout_threshold;
    json_t *effect =
        json_pack("{s:I, s:s, s:I, s:o, s:o}", "authors_changing_sides",
                  llabs(op->cost_after.pulled_authors - op->cost_before.pulled_authors), "to",
                  lower ? "pull" : "push", "posts", op->cost_after.posts, "before",
                  cost_to_json(&op->cost_before), "after", cost_to_json(&op->cost_after));
    json_object_set_new(change->report, "threshold", effect);
}

static void report_processes(json_t *report, json_t *seen)
{
    json_t *processes = json_array();
    const char *id;
    json_t *process;
    json_object_foreach (seen, id, process)
        json_array_append(processes, process);
    json_object_set_new(report, "processes", processes);
}

/* A failure after the commit cannot take it back. */
static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    struct error partial;
    if (op->seen != NULL)
        report_processes(op->change->report, op->seen);
    if (op->seen != NULL && error != NULL)
        error = error_format(&partial, error->status, "version %" PRId64 " is in force, but %s%s",
                             op->change->after.version,
                             op->shortening ? "some idle timelines keep their longer expiry: " : "",
                             error->detail);
    op->done(op->context, error);
    json_decref(op->seen);
    process_list_fini(&op->live);
    numbers_fini(&op->scan.users);
    free(op);
}
