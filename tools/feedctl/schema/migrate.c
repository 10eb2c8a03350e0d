#include "store/admin/migrate.h"

#include <inttypes.h>

#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"

enum {
    QUERY_TIMEOUT_MS = 60000,
};

static bool is_dry_run(const struct ctl *ctl)
{
    return command_line_option(&ctl->line, "dry-run") != NULL;
}

static bool stops_at_switch(const struct ctl *ctl)
{
    return command_line_option(&ctl->line, "no-backfill") != NULL;
}

static bool is_left(const struct ctl *ctl, const struct migrated_server *server,
                    const struct migration_task *task)
{
    return stops_at_switch(ctl) && !upgrade_is_early(task, server->version_before);
}

static const char *kind_of(const struct migration_task *task)
{
    return task->index != NULL ? "index" : "backfill";
}

static json_t *server_to_json(const struct ctl *ctl, const struct migrated_server *server)
{
    json_t *migrations = json_array();
    MIGRATIONS_FOREACH_AFTER (each, server->version_before)
        json_array_append_new(migrations, json_pack("{s:i, s:s}", "version", each->version,
                                                    "summary", each->summary));
    json_t *tasks = json_array();
    for (size_t i = 0; i < server->tasks.count; i++) {
        const struct migration_task *task = server->tasks.items[i];
        json_array_append_new(tasks, json_pack("{s:s, s:s, s:b, s:b}", "name", task->name, "kind",
                                               kind_of(task), "before_switch",
                                               upgrade_is_early(task, server->version_before),
                                               "left", is_left(ctl, server, task)));
    }
    return json_pack("{s:s, s:I, s:I, s:o, s:o}", "name", server->name, "schema_before",
                     server->version_before, "shards", server->shards, "migrations", migrations,
                     "tasks", tasks);
}

static void print_json(const struct ctl *ctl, const struct migrate_plan *plan)
{
    json_t *servers = json_array();
    for (int i = 0; i < plan->count; i++)
        json_array_append_new(servers, server_to_json(ctl, &plan->servers[i]));
    terminal_json(json_pack("{s:i, s:b, s:b, s:o}", "schema", schema_version(), "dry_run",
                            is_dry_run(ctl), "interrupted_move", plan->interrupted_move, "servers",
                            servers));
}

static void print_server(const struct ctl *ctl, const struct migrated_server *server)
{
    int64_t before = server->version_before;
    bool changes = before < schema_version();
    const char *change = before == 0 ? "created" : changes ? "upgraded" : "up to date";
    terminal_line(stdout, "%s: %s%s, with schema %d and %" PRId64 " shards", server->name,
                  changes && is_dry_run(ctl) ? "would be " : "", change, schema_version(),
                  server->shards);
    if (is_dry_run(ctl))
        MIGRATIONS_FOREACH_AFTER (each, before)
            terminal_line(stdout, "  migration %d: %s", each->version, each->summary);
    for (size_t i = 0; i < server->tasks.count; i++) {
        const struct migration_task *task = server->tasks.items[i];
        const char *state = is_left(ctl, server, task) ? "left for `feedctl migrate`"
                            : !is_dry_run(ctl)         ? "done"
                            : upgrade_is_early(task, before)
                                ? "would run first, under the old schema"
                                : "would run under the new schema";
        terminal_line(stdout, "  %s %s: %s", kind_of(task), task->name, state);
    }
}

static void print_text(const struct ctl *ctl, const struct migrate_plan *plan)
{
    for (int i = 0; i < plan->count; i++)
        print_server(ctl, &plan->servers[i]);
    if (plan->interrupted_move)
        terminal_line(stdout, "an interrupted move of shards %s",
                      stops_at_switch(ctl) ? "is left for `feedctl migrate`"
                      : is_dry_run(ctl)    ? "would be concluded"
                                           : "was concluded");
}

static bool migrate(struct ctl *ctl, struct migrate_plan *plan, struct error *error)
{
    struct ops *ops = &ctl->ops;
    if (!take_admin_lock(ops, error) ||
        !migrate_run(ops->store, ops->operator_name, ops->progress, plan, error))
        return false;
    return stops_at_switch(ctl) ||
           (load_cluster(ops, error) && migrate_finish(ops->store, ops->progress, error));
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct migrate_plan plan;
    if (!(is_dry_run(ctl) ? migrate_read_plan(ctl->ops.store, &plan, error)
                          : migrate(ctl, &plan, error)))
        return false;
    if (ctl->line.json)
        print_json(ctl, &plan);
    else
        print_text(ctl, &plan);
    return true;
}

const struct command migrate_command = {
    .name = "migrate",
    .summary = "create or upgrade the schema on every server",
    .options = {{"dry-run", NULL, "print the plan, and change nothing"},
                {"no-backfill", NULL, "stop once the version is raised, and leave the long tasks"}},
    .needs = NEEDS_STORE,
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "live",
    .run = run,
};
