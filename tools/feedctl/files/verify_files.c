/*
 * Reads every chunk that a user has, and then lists the store for those that nobody holds. A holder
 * is recorded before its bytes are written, so an upload under way is never among those.
 */
#include "feedctl/files/verify_files.h"

#include <inttypes.h>

#include "feed/shard.h"
#include "feedctl/files/inventory.h"
#include "files/depot.h"
#include "files/ownership.h"
#include "store/admin/move.h"

struct check {
    struct ctl *ctl;
    struct depot depot;
    struct session sessions[SERVERS_MAX];
    struct buf bytes;
    int64_t checked;
    json_t *faults;
    int64_t strays;
};

static bool check_chunk(void *context, const struct owned_chunk *owned, struct error *error)
{
    struct check *check = context;
    terminal_progress("chunk %" PRId64, ++check->checked);
    if (depot_read_whole(&check->depot, &owned->chunk, &check->bytes, error))
        return true;
    if (error->status == STATUS_UNAVAILABLE)
        return false;
    const char *fault = error->status == STATUS_NOT_FOUND ? "missing" : "damaged";
    json_array_append_new(check->faults,
                          json_pack("{s:s, s:s?, s:s}", "hash", owned->chunk.hash.hex, "user",
                                    owned->owner, "fault", fault));
    if (!check->ctl->line.json)
        terminal_line(stdout, "%s of %s: %s", owned->chunk.hash.hex,
                      owned->owner != NULL ? owned->owner : "a user", fault);
    return true;
}

static bool find_strays(struct check *check, int shard, bool removes, struct error *error)
{
    struct session *session = &check->sessions[check->ctl->ops.cluster.node_of_shard[shard]];
    struct buf list = {0};
    bool going = depot_list(&check->depot, shard, &list, error);
    const struct chunk *chunks = (const void *)list.data;
    for (size_t i = 0; going && i < list.size / sizeof *chunks; i++) {
        bool is_held;
        going = inventory_is_held(session, &chunks[i], &is_held, error) &&
                (is_held || !removes || depot_remove(&check->depot, &chunks[i], error));
        check->strays += !is_held;
    }
    buf_fini(&list);
    return going;
}

/* What nobody holds here may belong to any other database that has marked the store. */
static bool check_sole_owner(struct check *check, struct error *error)
{
    struct ops *ops = &check->ctl->ops;
    struct ownership ownership;
    struct numbers lineages = {0};
    bool is_read = WAIT_FOR(ops->loop, error, ownership_check, ops->store, &ownership) &&
                   depot_list_marks(&check->depot, &lineages, error);
    bool is_alone = lineages.count == 1;
    numbers_fini(&lineages);
    return is_read &&
           ((ownership.is_owner && is_alone) ||
            error_set(error, STATUS_CONFLICT, "nothing is removed, since %s. " HOW_TO_CLAIM,
                      ownership.is_owner ? "another database has used this store of files too"
                                         : NOT_THE_OWNER));
}

static bool run(struct check *check, bool repairs, struct error *error)
{
    const struct cluster *cluster = &check->ctl->ops.cluster;
    if (repairs && !check_sole_owner(check, error))
        return false;
    CLUSTER_FOREACH_NODE (node, cluster)
        if (!session_open(&check->sessions[node], &cluster->servers[node], error) ||
            !inventory_stop_collector(&check->sessions[node], error))
            return false;
    CLUSTER_FOREACH_NODE (node, cluster)
        if (!inventory_walk(&check->sessions[node], check_chunk, check, error))
            return false;
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        if (!find_strays(check, shard, repairs, error))
            return false;
    return true;
}

static void report(const struct check *check, bool repairs)
{
    if (check->ctl->line.json)
        terminal_json(json_pack("{s:I, s:O, s:I}", "checked", check->checked, "faults",
                                check->faults, repairs ? "removed" : "strays", check->strays));
    else
        terminal_line(stdout, "checked %" PRId64 " chunks: %zu missing or damaged; %" PRId64 " %s",
                      check->checked, json_array_size(check->faults), check->strays,
                      repairs ? "that nobody had are removed" : "more belong to nobody");
}

/* The admin lock keeps shards where they are, so that no holder is looked for in the wrong place.
 */
bool verify_files(struct ctl *ctl, struct error *error)
{
    if (ctl->settings.files.store == NULL || ctl->line.operand_count > 0)
        return error_set(error, STATUS_INVALID, "--files needs files.store, and takes no users");
    if (!take_admin_lock(&ctl->ops, error) || !load_cluster(&ctl->ops, error) ||
        !move_check_none(ctl->ops.store, error))
        return false;
    bool repairs = command_line_option(&ctl->line, "repair") != NULL;
    struct check check = {ctl, depot_of_store(ctl->ops.store), .faults = json_array()};
    bool is_checked = run(&check, repairs, error);
    if (is_checked)
        report(&check, repairs);
    bool is_sound = json_array_size(check.faults) == 0;
    for (int node = 0; node < SERVERS_MAX; node++)
        session_close(&check.sessions[node]);
    json_decref(check.faults);
    buf_fini(&check.bytes);
    return is_checked && (is_sound || error_set(error, STATUS_CONFLICT,
                                                "copy those chunks from a backup, or have their "
                                                "users send them again"));
}
