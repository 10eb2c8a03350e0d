#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/timestamp.h"
#include "feedctl/backup/manifest.h"
#include "feedctl/backup/pg_tool.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/files/chunks.h"
#include "store/admin/move.h"
#include "store/admin/snapshot.h"

static bool dump_all(const struct cluster *cluster, const struct snapshots *snapshots,
                     const char *folder, struct error *error)
{
    struct pg_tool tools[SERVERS_MAX] = {0};
    struct error failure = {0};
    CLUSTER_FOREACH_NODE (node, cluster) {
        struct path path = dump_path(folder, cluster->servers[node].name);
        const char *argv[] = {"pg_dump",        "--no-password", "--format=custom",
                              "--schema=feedd", "--snapshot",    snapshots->names[node],
                              "--file",         path.text,       NULL};
        if (!pg_tool_start(&tools[node], argv, &cluster->servers[node], &failure))
            break;
    }
    bool dumped = pg_tools_wait(tools, cluster->node_count, &failure);
    *error = failure;
    return dumped;
}

static bool fill(struct ops *ops, const char *folder, struct timestamp *taken_at, int64_t *damaged,
                 struct error *error)
{
    const struct cluster *cluster = &ops->cluster;
    struct snapshots *snapshots = mem_new(sizeof *snapshots);
    struct session collectors[SERVERS_MAX] = {0};
    bool taken =
        chunks_hold_still(collectors, cluster, error) && snapshots_take(snapshots, cluster, error);
    *taken_at = timestamp_format(clock_wall_ms());
    int64_t chunks;
    bool filled = taken && dump_all(cluster, snapshots, folder, error) &&
                  chunks_back_up(snapshots, ops->store, folder, damaged, error) &&
                  chunks_count(folder, cluster->id, &chunks, error) &&
                  manifest_write(folder, cluster, taken_at->text, chunks, error);
    CLUSTER_FOREACH_NODE (node, cluster)
        session_close(&collectors[node]);
    snapshots_close(snapshots);
    free(snapshots);
    return filled;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    const char *folder = ctl->line.operands[0];
    if (!take_admin_lock(ops, error) || !load_cluster(ops, error) ||
        !move_check_none(ops->store, error))
        return false;
    umask(S_IRWXG | S_IRWXO);
    if (mkdir(folder, S_IRWXU) != 0)
        return error_set(error, STATUS_INVALID, "cannot make the new folder %s: %s", folder,
                         strerror(errno));
    struct timestamp taken_at;
    int64_t damaged = 0;
    if (!fill(ops, folder, &taken_at, &damaged, error)) {
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
        return false;
    }
    int servers = cluster_server_count(&ops->cluster);
    if (ctl->line.json)
        terminal_json(json_pack("{s:i, s:s}", "servers", servers, "taken_at", taken_at.text));
    else
        terminal_line(stdout, "%s holds %d servers as they were at %s", folder, servers,
                      taken_at.text);
    return damaged == 0 ||
           error_set(
               error, STATUS_CONFLICT,
               "the backup lacks %" PRId64
               " chunks that the store of files has lost; `feedctl verify --files` names them",
               damaged);
}

const struct command backup_command = {
    .name = "backup",
    .operands = "FOLDER",
    .summary = "dump every server at one moment into a new folder, while feedd serves",
    .min_operands = 1,
    .max_operands = 1,
    .uses = "files",
    .run = run,
};
