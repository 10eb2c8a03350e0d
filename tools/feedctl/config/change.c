/* The commands that propose a change of the live settings: reload, set and rollback. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/settings_table.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/config/report.h"
#include "ops/versions.h"
#include "store/cluster/process_list.h"

enum {
    THRESHOLD_COST_TIMEOUT_MS = 600000
};

#define DRY_RUN_OPTION                                                \
    {                                                                 \
        "dry-run", NULL, "show what would change, and change nothing" \
    }

typedef bool propose_fn(struct ctl *ctl, const struct history *history,
                        struct config_change *change, struct buf *action, struct error *error);

/* `propose` sees the newest `versions` of the history. */
static bool run_change(struct ctl *ctl, int64_t versions, propose_fn *propose, struct error *error)
{
    struct history history;
    struct buf action = {0};
    bool done = WAIT_FOR(ctl->ops.loop, error, history_read, ctl->ops.store, versions,
                         &ctl->live_fallback, &history);
    if (done) {
        struct config_change change = config_change_from(&history.entries[0]);
        done = propose(ctl, &history, &change, &action, error);
        change.after.action = action.data;
        change.dry_run = command_line_option(&ctl->line, "dry-run") != NULL;
        if (change.dry_run)
            set_query_timeout(&ctl->ops, THRESHOLD_COST_TIMEOUT_MS);
        done = done && WAIT_FOR(ctl->ops.loop, error, config_change_apply, &ctl->ops, &change);
        if (change.report != NULL && ctl->line.json)
            terminal_json(json_incref(change.report));
        else if (change.report != NULL)
            config_report_print(change.report);
        json_decref(change.report);
    }
    buf_fini(&action);
    history_fini(&history);
    return done;
}

/* Removes from `fingerprints` those that the process started with. */
static void drop_shared(json_t *fingerprints, const struct live_process *process)
{
    json_t *started_with = json_loads(process->fingerprints, 0, NULL);
    const char *key;
    json_t *fingerprint;
    json_object_foreach (started_with, key, fingerprint)
        if (json_equal(fingerprint, json_object_get(fingerprints, key)))
            json_object_del(fingerprints, key);
    json_decref(started_with);
}

static void print_needs_restart(const struct ctl *ctl, const char *key)
{
    int line = settings_line(&ctl->settings, key);
    if (line > 0)
        terminal_line(stderr, "%s:%d: %s has changed, which needs a restart", ctl->config_path,
                      line, key);
    else
        terminal_line(stderr, "%s: %s is no longer set, which needs a restart", ctl->config_path,
                      key);
}

/* Hosts may have files of their own, so a value counts as changed only if no process has it. */
static bool check_no_restart_needed(struct ctl *ctl, struct error *error)
{
    struct process_list live;
    if (!WAIT_FOR(ctl->ops.loop, error, process_list_read, ctl->ops.store, &live))
        return false;
    char *text = settings_fingerprints(&ctl->settings, ctl->ops.cluster.hash_key);
    json_t *changed = live.count > 0 ? json_loads(text, 0, NULL) : json_object();
    for (size_t i = 0; i < live.count; i++)
        drop_shared(changed, &live.processes[i]);

    const char *key;
    json_t *fingerprint;
    json_object_foreach (changed, key, fingerprint)
        print_needs_restart(ctl, key);
    bool none = json_object_size(changed) == 0;
    json_decref(changed);
    free(text);
    process_list_fini(&live);
    return none || error_set(error, STATUS_CONFLICT,
                             "nothing was applied; undo that edit or restart feedd, then reload");
}

static bool propose_reload(struct ctl *ctl, const struct history *history,
                           struct config_change *change, struct buf *action, struct error *error)
{
    bool force = command_line_option(&ctl->line, "force") != NULL;
    buf_add_string(action, force ? "reload --force" : "reload");
    change->lists_overrides = true;
    change->after.file = ctl->settings.live;
    SETTINGS_FOREACH (setting) {
        if (!setting->live)
            continue;
        if (force ||
            !live_setting_is_equal(setting, &ctl->settings.live, &history->entries[0].file))
            live_setting_copy(setting, &change->after.live, &ctl->settings.live);
    }
    return check_no_restart_needed(ctl, error);
}

/* The setting that the text before "=" names. */
static const struct setting *find_live(const char *assignment, struct error *error)
{
    char *key = mem_copy(assignment, strcspn(assignment, "= "));
    const struct setting *setting = setting_find(key, error);
    free(key);
    if (setting == NULL || setting->live)
        return setting;
    error_format(error, STATUS_INVALID, "%s needs a restart; change it in the file", setting->key);
    return NULL;
}

static bool assign(struct live_settings *live, const char *assignment, struct buf *action,
                   struct error *error)
{
    const struct setting *setting = find_live(assignment, error);
    if (setting == NULL)
        return false;
    const char *equals = strchr(assignment, '=');
    if (equals == NULL)
        return error_set(error, STATUS_INVALID, "write %s=VALUE, as one word", setting->key);
    if (strstr(action->data, setting->key) != NULL)
        return error_set(error, STATUS_INVALID, "%s is given twice", setting->key);

    if (!live_setting_parse(setting, live, equals + strspn(equals, "= "), error))
        return false;
    buf_printf(action, " %s=%s", setting->key, live_setting_format(setting, live).text);
    return true;
}

static bool propose_set(struct ctl *ctl, const struct history *history,
                        struct config_change *change, struct buf *action, struct error *error)
{
    (void)history;
    buf_add_string(action, "set");
    for (int i = 0; i < ctl->line.operand_count; i++)
        if (!assign(&change->after.live, ctl->line.operands[i], action, error))
            return false;
    return true;
}

static bool propose_rollback(struct ctl *ctl, const struct history *history,
                             struct config_change *change, struct buf *action, struct error *error)
{
    struct quantity_range versions = {QUANTITY_COUNT, 1, history->entries[0].version};
    int64_t wanted = 0;
    if (ctl->line.operand_count > 0 &&
        !quantity_parse("the version", ctl->line.operands[0], versions, &wanted, error))
        return false;
    return versions_propose_rollback(history, wanted, change, action, error);
}

static bool run_reload(struct ctl *ctl, struct error *error)
{
    return run_change(ctl, 1, propose_reload, error);
}

static bool run_set(struct ctl *ctl, struct error *error)
{
    return run_change(ctl, 1, propose_set, error);
}

static bool run_rollback(struct ctl *ctl, struct error *error)
{
    return run_change(ctl, INT64_MAX, propose_rollback, error);
}

const struct command config_reload_command = {
    .name = "config reload",
    .summary = "apply what has changed in the file since the last reload",
    .options = {DRY_RUN_OPTION, {"force", NULL, "also reset what `set` or `rollback` has changed"}},
    .uses = "all",
    .run = run_reload,
};

const struct command config_set_command = {
    .name = "config set",
    .operands = "KEY=VALUE...",
    .summary = "change live settings, and leave the file as it is",
    .min_operands = 1,
    .max_operands = COMMAND_ANY_NUMBER,
    .options = {DRY_RUN_OPTION},
    .uses = "redis nats",
    .run = run_set,
};

const struct command config_rollback_command = {
    .name = "config rollback",
    .operands = "[VERSION]",
    .summary = "go back to the values before the last change, or to a version's",
    .max_operands = 1,
    .options = {DRY_RUN_OPTION},
    .uses = "redis nats",
    .run = run_rollback,
};
