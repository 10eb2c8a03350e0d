/*
 * A restore writes only to the servers under [servers], never to one that a shard map has stored:
 * the map of a copy still has the original's addresses.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "feedctl/backup/manifest.h"
#include "feedctl/backup/pg_tool.h"
#include "feedctl/backup/restriction_list.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/files/chunks.h"
#include "store/admin/migrate.h"
#include "store/admin/repair.h"
#include "store/admin/replace.h"
#include "store/admin/reset.h"
#include "store/schema/schema.h"

#define UNFINISHED "the restore is unfinished, so run it again: "

enum {
    QUERY_TIMEOUT_MS = 600000
};

struct target {
    const struct cluster_server *server;
    struct session session;
    struct occupant occupant;
    bool is_in_backup;
    bool is_cleared;
};

struct restore {
    struct ctl *ctl;
    const char *folder;
    struct manifest manifest;
    struct cluster listed; /* the lines of [servers] */
    struct target targets[SERVERS_MAX];
    struct restrictions restrictions;
    int64_t restricted;
    int64_t damaged; /* chunks, with those that are missing */
};

#define FOREACH_TARGET(op)                                                                        \
    for (struct target *target = (op)->targets; target < (op)->targets + (op)->listed.node_count; \
         target++)

static bool check_backup(const struct restore *op, struct error *error)
{
    const struct cluster *backed_up = &op->manifest.cluster;
    if (op->manifest.schema > schema_version())
        return error_set(error, STATUS_INVALID,
                         "the backup has schema %" PRId64 ", which takes a newer feedctl",
                         op->manifest.schema);
    CLUSTER_FOREACH_NODE (node, backed_up) {
        const char *name = backed_up->servers[node].name;
        int line = cluster_find_node(&op->listed, name);
        if (line < 0 || (node == STORE_HOME) != (line == STORE_HOME))
            return error_set(error, STATUS_INVALID,
                             "the backup has server %s, so [servers] must name it%s", name,
                             node == STORE_HOME ? " first" : "");
    }
    return true;
}

static bool count_missing(struct restore *op, struct error *error)
{
    int64_t found;
    if (!chunks_count(op->folder, op->manifest.cluster.id, &found, error))
        return false;
    op->damaged = MAX(op->manifest.chunks - found, 0);
    return true;
}

static bool check_occupant(const struct restore *op, const struct target *target,
                           struct error *error)
{
    const struct occupant *occupant = &target->occupant;
    if (occupant->is_running)
        return error_set(error, STATUS_CONFLICT, "feedd is running; stop all its processes first");
    if (occupant->is_moving)
        return error_set(error, STATUS_CONFLICT,
                         "a move of shards was interrupted; run `feedctl migrate` first");
    if (occupant->unlisted[0] != '\0')
        return error_set(
            error, STATUS_INVALID,
            "the installation that is to be replaced has server %s, so [servers] must name it",
            occupant->unlisted);
    if (occupant->has_users && occupant->cluster_id != op->manifest.cluster.id &&
        !op->ctl->settings.admin.allow_reset)
        return error_set(error, STATUS_FORBIDDEN,
                         "server %s holds the users of another installation than the backup's; "
                         "if they may be deleted, set admin.allow_reset",
                         target->server->name);
    return true;
}

static bool open_targets(struct restore *op, struct error *error)
{
    FOREACH_TARGET (op) {
        target->server = &op->listed.servers[target - op->targets];
        target->is_in_backup = cluster_find_node(&op->manifest.cluster, target->server->name) >= 0;
        if (!session_open(&target->session, target->server, error) ||
            !replace_inspect(&target->session, &op->ctl->settings, &target->occupant, error) ||
            !check_occupant(op, target, error))
            return false;
    }
    return true;
}

static bool clear_targets(struct restore *op, struct error *error)
{
    FOREACH_TARGET (op) {
        if (target->occupant.exists && !replace_set_aside(&target->session, error))
            return false;
        target->is_cleared = true;
        if (!replace_read_restrictions(&target->session, op->manifest.cluster.id, &op->restrictions,
                                       error))
            return false;
    }
    return true;
}

static bool load_dumps(struct restore *op, struct error *error)
{
    struct pg_tool tools[SERVERS_MAX] = {0};
    struct error failure = {0};
    FOREACH_TARGET (op) {
        struct path path = dump_path(op->folder, target->server->name);
        const char *argv[] = {"pg_restore", "--no-password",   "--single-transaction",
                              "--no-owner", "--no-privileges", "--dbname=application_name=feedctl",
                              "--",         path.text,         NULL};
        if (target->is_in_backup &&
            !pg_tool_start(&tools[target - op->targets], argv, target->server, &failure))
            break;
    }
    bool loaded = pg_tools_wait(tools, op->listed.node_count, &failure);
    *error = failure;
    return loaded;
}

static bool replace_all(struct restore *op, struct error *error)
{
    if (clear_targets(op, error) && load_dumps(op, error))
        return true;
    bool undone = true;
    FOREACH_TARGET (op)
        undone &= !target->is_cleared ||
                  replace_undo(&target->session, target->occupant.exists, &(struct error){0});
    return error_prefix(error, undone ? "nothing was changed: " : UNFINISHED);
}

/* Servers that came after the backup are left out, which `migrate` would refuse to do. */
static bool upgrade(struct restore *op, struct error *error)
{
    struct ops *ops = &op->ctl->ops;
    struct settings settings = op->ctl->settings;
    struct server_setting lines[SERVERS_MAX];
    settings.servers.items = lines;
    settings.servers.count = 0;
    FOREACH_TARGET (op)
        if (target->is_in_backup)
            lines[settings.servers.count++] =
                (struct server_setting){target->server->name, target->server->conninfo};
    struct store *store = store_new(ops->loop, &settings, QUERY_TIMEOUT_MS, STORE_FOR_TOOL);
    struct migrate_plan plan;
    bool upgraded = migrate_run(store, ops->operator_name, ops->progress, &plan, error);
    store_free(store);
    return upgraded && load_cluster(ops, error) && migrate_finish(ops->store, ops->progress, error);
}

/* An upgrade has ended all sessions but its own. */
static bool readdress(struct restore *op, struct error *error)
{
    FOREACH_TARGET (op) {
        session_close(&target->session);
        if (!session_open(&target->session, target->server, error) ||
            !replace_address(&op->targets[STORE_HOME].session, target->server, error))
            return false;
    }
    return true;
}

static bool finish(struct restore *op, struct error *error)
{
    struct ops *ops = &op->ctl->ops;
    bool is_copy = command_line_option(&op->ctl->line, "as-copy") != NULL;
    crash_point("restore.loaded");
    if (!upgrade(op, error) || !readdress(op, error) ||
        !restrictions_apply(ops->store, &op->restrictions, &op->restricted, error) ||
        !repair_tell_parts(ops->store, error) || !repair_invalidate_caches(ops->store, error) ||
        (is_copy && !reset_identity(ops->store, error)) || !load_cluster(ops, error) ||
        (is_copy && !chunks_claim_for_copy(ops->store, error)) ||
        !chunks_restore(&op->ctl->settings, op->folder, op->manifest.cluster.id, ops->cluster.id,
                        &op->damaged, error))
        return false;
    FOREACH_TARGET (op)
        if ((target->is_in_backup && !replace_settle(&target->session, error)) ||
            !replace_drop_aside(&target->session, error))
            return false;
    return true;
}

static void report(const struct restore *op)
{
    json_t *emptied = json_array();
    for (int line = 0; line < op->listed.node_count; line++) {
        const char *name = op->listed.servers[line].name;
        if (op->targets[line].is_in_backup)
            continue;
        json_array_append_new(emptied, json_string(name));
        if (!op->ctl->line.json)
            terminal_line(
                stdout,
                "%s came after the backup and is empty now; add it again, or take it out of [servers]",
                name);
    }
    if (op->ctl->line.json)
        terminal_json(json_pack("{s:s, s:I, s:O}", "taken_at", op->manifest.taken_at,
                                "restricted_again", op->restricted, "emptied", emptied));
    else
        terminal_line(stdout, "restored to %s, and %" PRId64 " users are erased or suspended again",
                      op->manifest.taken_at, op->restricted);
    json_decref(emptied);
}

static bool restore(struct restore *op, struct error *error)
{
    struct ctl *ctl = op->ctl;
    if (!manifest_read(op->folder, &op->manifest, error) || !check_backup(op, error) ||
        !chunks_check_restorable(&ctl->settings, op->folder, error) || !count_missing(op, error) ||
        !restriction_list_load(&ctl->line, op->manifest.cluster.id, &op->restrictions, error))
        return false;
    if (command_line_option(&ctl->line, "yes") == NULL)
        return error_set(error, STATUS_INVALID,
                         "this replaces all data with that of %s%s; add --yes to go on",
                         op->manifest.taken_at,
                         op->damaged > 0 ? ", from a backup that lacks chunks of files" : "");
    if (!take_admin_lock(&ctl->ops, error) || !open_targets(op, error) || !replace_all(op, error))
        return false;
    if (!finish(op, error))
        return error_prefix(error, UNFINISHED);
    report(op);
    return op->damaged == 0 ||
           error_set(
               error, STATUS_CONFLICT,
               "all is restored but %" PRId64
               " chunks that are missing or damaged in the backup; `feedctl verify --files` says whether the store has them",
               op->damaged);
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct restore *op = mem_new(sizeof *op);
    op->ctl = ctl;
    op->folder = ctl->line.operands[0];
    cluster_init_from_settings(&op->listed, &ctl->settings);
    bool restored = restore(op, error);
    FOREACH_TARGET (op)
        session_close(&target->session);
    cluster_fini(&op->listed);
    cluster_fini(&op->manifest.cluster);
    free(op->restrictions.items);
    free(op);
    return restored;
}

const struct command restore_command = {
    .name = "restore",
    .operands = "FOLDER",
    .summary = "replace every server's data with a backup, while feedd is stopped",
    .min_operands = 1,
    .max_operands = 1,
    .options = {{"yes", NULL, "confirm it"},
                {"as-copy", NULL, "also give it an identity of its own, apart from the original"},
                RESTRICTIONS_OPTION},
    .needs = NEEDS_STORE,
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .run = run,
};
