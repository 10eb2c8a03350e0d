/*
 * Servers that were restored to different moments each have their half of some writes. A post stays
 * only if both its halves have, and a relation is as its owner's side says.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/part.h"
#include "feedctl/backup/restriction_list.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/files/chunks.h"
#include "store/admin/repair.h"
#include "store/admin/reset.h"
#include "store/admin/shards.h"
#include "store/cluster/process_list.h"
#include "store/cluster/settings_history.h"

enum {
    QUERY_TIMEOUT_MS = 600000
};

static const struct {
    const char *name;
    const char *label;
} figures[CROSSCHECKS] = {
    [CHECK_INDEX] = {"posts_without_body", "posts removed, whose body is lost or deleted"},
    [CHECK_BODIES] = {"bodies_without_post", "bodies removed, whose post is lost or deleted"},
    [CHECK_RELATIONS] = {"relations", "relations repaired"},
};

static bool check_map(struct ops *ops, struct error *error)
{
    json_t *faults = json_array();
    bool sound = true;
    STORE_FOREACH_NODE (node, ops->store) {
        sound = sound && shards_check_ownership(ops->store, node, faults, error);
        if (sound && json_array_size(faults) > 0)
            sound = error_set(error, STATUS_CONFLICT,
                              "%s %s; restore every server to a moment after the last move of "
                              "shards, or every one to before it",
                              store_server_name(ops->store, node),
                              json_string_value(json_array_get(faults, 0)));
    }
    json_decref(faults);
    return sound;
}

static bool repair_all(struct ops *ops, int64_t repaired[CROSSCHECKS], struct error *error)
{
    for (int check = 0; check < CROSSCHECKS; check++) {
        for (int shard = 0; shard < SHARD_COUNT; shard++) {
            terminal_progress("step %d of %d, shard %d", check + 1, CROSSCHECKS, shard);
            if (!repair_shard(ops->store, (enum crosscheck)check, shard, &repaired[check], error))
                return false;
        }
    }
    PARTS_FOREACH (part) {
        STORE_FOREACH_NODE (node, ops->store) {
            if (part->repair != NULL && !WAIT_FOR(ops->loop, error, part->repair, ops->store, node))
                return false;
        }
    }
    return true;
}

/* A process that has run through the restore takes only settings newer than those that it has. */
static bool renumber_settings(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    struct process_list live = {0};
    struct history history;
    bool done =
        WAIT_FOR(ops->loop, error, history_read, ops->store, 1, &ctl->live_fallback, &history) &&
        WAIT_FOR(ops->loop, error, process_list_read, ops->store, &live);
    if (done) {
        struct history_entry entry = history.entries[0];
        for (size_t i = 0; i < live.count; i++)
            entry.version = MAX(entry.version, live.processes[i].settings_version);
        entry.version++;
        entry.changed_by = ops->operator_name;
        entry.action = "restored";
        done = WAIT_FOR(ops->loop, error, history_add, ops->store, &entry);
    }
    process_list_fini(&live);
    history_fini(&history);
    return done;
}

static void report(const struct ctl *ctl, const int64_t repaired[CROSSCHECKS], int64_t restricted)
{
    json_t *json = json_pack("{s:I}", "restricted_again", restricted);
    if (!ctl->line.json)
        terminal_line(stdout, "%10" PRId64 "  users erased or suspended again", restricted);
    for (int check = 0; check < CROSSCHECKS; check++) {
        json_object_set_new(json, figures[check].name, json_integer(repaired[check]));
        if (!ctl->line.json)
            terminal_line(stdout, "%10" PRId64 "  %s", repaired[check], figures[check].label);
    }
    if (ctl->line.json)
        terminal_json(json_incref(json));
    else
        terminal_line(stdout, "every cache is invalidated");
    json_decref(json);
}

static bool take_identity(struct ctl *ctl, struct error *error)
{
    return command_line_option(&ctl->line, "as-copy") == NULL ||
           (reset_identity(ctl->ops.store, error) && load_cluster(&ctl->ops, error));
}

static bool restrict_again(struct ctl *ctl, int64_t cluster_id, int64_t *restricted,
                           struct error *error)
{
    struct restrictions list = {0};
    bool done = restriction_list_load(&ctl->line, cluster_id, &list, error) &&
                restrictions_apply(ctl->ops.store, &list, restricted, error);
    free(list.items);
    return done;
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    int64_t repaired[CROSSCHECKS] = {0};
    int64_t restricted = 0;
    int64_t original_id = ops->cluster.id;
    if (!take_admin_lock(ops, error) || !take_identity(ctl, error) || !check_map(ops, error) ||
        !repair_align_clocks(ops->store, error) ||
        !restrict_again(ctl, original_id, &restricted, error) ||
        !repair_all(ops, repaired, error) || !repair_tell_parts(ops->store, error) ||
        !repair_invalidate_caches(ops->store, error) || !wait_for_catch_up(ops, error) ||
        !renumber_settings(ctl, error) || !wait_for_catch_up(ops, error) ||
        (ops->cluster.id != original_id && !chunks_claim_for_copy(ops->store, error)))
        return false;
    report(ctl, repaired, restricted);
    return true;
}

const struct command restored_command = {
    .name = "restored",
    .summary = "after a restore of PostgreSQL: repair what straddles it, and invalidate all caches",
    .options = {{"as-copy", NULL, "also give it an identity of its own, apart from the original"},
                RESTRICTIONS_OPTION},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "files nats",
    .run = run,
};
