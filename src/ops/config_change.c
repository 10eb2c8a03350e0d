#include "ops/config_change.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/settings_table.h"
#include "cache/timeline_keys.h"
#include "store/cluster/process_list.h"

enum {
    APPLY_TIMEOUT_MS = 10000,
    COST_TIMEOUT_MS = 600000,
};

struct config_change config_change_from(const struct history_entry *before)
{
    return (struct config_change){
        .before = before,
        .after = {.version = before->version + 1, .live = before->live, .file = before->file},
    };
}

/* A row for each setting whose value differs: {"key": ..., left_name: ..., right_name: ...}. */
static json_t *differences(const char *left_name, const struct live_settings *left,
                           const char *right_name, const struct live_settings *right)
{
    json_t *rows = json_array();
    SETTINGS_FOREACH (setting)
        if (setting->live && live_setting_get(setting, left) != live_setting_get(setting, right))
            json_array_append_new(rows, json_pack("{s:s, s:I, s:I}", "key", setting->key, left_name,
                                                  live_setting_get(setting, left), right_name,
                                                  live_setting_get(setting, right)));
    return rows;
}

static json_t *cost_to_json(const struct threshold_cost *cost)
{
    return json_pack("{s:I, s:I, s:I}", "pulled_authors", cost->pulled_authors, "pulled_follows",
                     cost->pulled_follows, "deliveries", cost->deliveries);
}

static bool estimate(struct ops *ops, const struct config_change *change, json_t *report,
                     struct error *error)
{
    int64_t threshold_before = change->before->live.fanout_threshold;
    int64_t threshold_after = change->after.live.fanout_threshold;
    if (threshold_before == threshold_after)
        return true;

    struct threshold_cost before;
    struct threshold_cost after;
    ops_set_query_timeout(ops, COST_TIMEOUT_MS);
    if (!threshold_cost_read(ops->store, threshold_before, &before, error) ||
        !threshold_cost_read(ops->store, threshold_after, &after, error))
        return false;
    json_t *effect =
        json_pack("{s:I, s:s, s:I, s:o, s:o}", "authors_changing_sides",
                  llabs(after.pulled_authors - before.pulled_authors), "to",
                  threshold_after < threshold_before ? "pull" : "push", "posts", after.posts,
                  "before", cost_to_json(&before), "after", cost_to_json(&after));
    json_object_set_new(report, "threshold", effect);
    return true;
}

/* Keeps each process that has been seen, by its id, with whether it has applied `version`. */
static bool note_processes(struct ops *ops, int64_t version, json_t *seen, bool *all_applied,
                           struct error *error)
{
    struct process_list live;
    bool read = process_list_read(ops->store, &live, error);
    *all_applied = true;
    for (size_t i = 0; i < live.count; i++) {
        const struct live_process *process = &live.processes[i];
        bool applied = process->settings_version >= version;
        *all_applied &= applied;
        json_object_set_new(seen, quantity_format(QUANTITY_COUNT, process->id).text,
                            json_pack("{s:s, s:s, s:I, s:b}", "role", process->role, "host",
                                      process->host, "pid", process->pid, "applied", applied));
    }
    process_list_fini(&live);
    return read;
}

/* A process that is frozen or killed stops being live, which ends the wait for it. */
static bool wait_for_processes(struct ops *ops, int64_t version, json_t *seen, struct error *error)
{
    int64_t catch_up_request; /* makes them report at once */
    if (!process_list_request_catch_up(ops->store, &catch_up_request, error))
        return false;
    struct ops_poll poll = ops_poll_start(APPLY_TIMEOUT_MS);
    for (bool all_applied; note_processes(ops, version, seen, &all_applied, error);) {
        if (all_applied)
            return true;
        ops_hint(ops);
        ops->progress("waiting for every process to apply it");
        if (!ops_poll_again(ops, &poll))
            return error_set(error, STATUS_UNAVAILABLE, "a live process has not applied it");
    }
    return false;
}

static bool list_processes(struct ops *ops, int64_t version, json_t *report, struct error *error)
{
    json_t *seen = json_object();
    bool applied = wait_for_processes(ops, version, seen, error);
    json_t *processes = json_array();
    const char *id;
    json_t *process;
    json_object_foreach (seen, id, process)
        json_array_append(processes, process);
    json_object_set_new(report, "processes", processes);
    json_decref(seen);
    return applied;
}

static bool shorten_some(struct ops *ops, struct timeline_scan *scan, int64_t idle_ms,
                         struct error *error)
{
    struct ops_call found = {0};
    timelines_scan(ops_timelines(ops), scan, ops_on_done, &found);
    if (!ops_wait(ops, &found, error))
        return false;
    if (scan->users.count == 0)
        return true;
    struct ops_call shortened = {0};
    timelines_shorten(ops_timelines(ops), &scan->users, idle_ms, ops_on_done, &shortened);
    return ops_wait(ops, &shortened, error);
}

/* Only a read renews an expiry, so a timeline that is idle already would keep the longer one. */
static bool shorten_expiries(struct ops *ops, const struct config_change *change,
                             struct error *error)
{
    int64_t idle_ms = change->after.live.timeline_idle_ms;
    if (idle_ms >= change->before->live.timeline_idle_ms)
        return true;
    struct timeline_scan scan = {0};
    struct error cause;
    for (size_t count = 0; !scan.ended && shorten_some(ops, &scan, idle_ms, &cause);) {
        count += scan.users.count;
        ops->progress("shortened the expiry of %zu timelines", count);
    }
    numbers_fini(&scan.users);
    return scan.ended ||
           error_set(error, cause.status, "some idle timelines keep their longer expiry: %s",
                     cause.detail);
}

/* What follows the commit cannot take it back. */
static bool spread(struct ops *ops, const struct config_change *change, json_t *report,
                   struct error *error)
{
    struct error cause;
    if (list_processes(ops, change->after.version, report, &cause) &&
        shorten_expiries(ops, change, &cause))
        return true;
    return error_set(error, cause.status, "version %" PRId64 " is in force, but %s",
                     change->after.version, cause.detail);
}

bool config_change_apply(struct ops *ops, struct config_change *change, struct error *error)
{
    const struct history_entry *before = change->before;
    struct history_entry *after = &change->after;
    after->changed_by = ops->operator_name;

    bool dry_run = change->dry_run;
    bool stores = !dry_run && (memcmp(&after->live, &before->live, sizeof after->live) != 0 ||
                               memcmp(&after->file, &before->file, sizeof after->file) != 0);
    if (stores && !history_add(ops->store, after, error))
        return false;

    json_t *report = change->report =
        json_pack("{s:I, s:b, s:o}", "version", (stores ? after : before)->version, "dry_run",
                  dry_run, "changes", differences("from", &before->live, "to", &after->live));
    if (change->lists_overrides)
        json_object_set_new(report, "overridden",
                            differences("value", &after->live, "file", &after->file));
    return dry_run ? estimate(ops, change, report, error)
                   : !stores || spread(ops, change, report, error);
}
