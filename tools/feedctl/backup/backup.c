#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/timestamp.h"
#include "feedctl/backup/manifest.h"
#include "feedctl/backup/pg_tool.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "store/admin/move.h"
#include "store/admin/snapshot.h"

static bool check_no_move(struct ops *ops, struct error *error)
{
    struct move move = {0};
    bool read = move_read(ops->store, &move, error);
    numbers_fini(&move.shards);
    return read && (move.version == 0 ||
                    error_set(error, STATUS_CONFLICT,
                              "a move of shards was interrupted; run `feedctl migrate` first"));
}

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

static bool fill(const struct cluster *cluster, const char *folder, struct timestamp *taken_at,
                 struct error *error)
{
    struct snapshots *snapshots = mem_new(sizeof *snapshots);
    bool taken = snapshots_take(snapshots, cluster, error);
    *taken_at = timestamp_format(clock_wall_ms());
    bool filled = taken && dump_all(cluster, snapshots, folder, error) &&
                  manifest_write(folder, cluster, taken_at->text, error);
    snapshots_close(snapshots);
    free(snapshots);
    return filled;
}

static void remove_unfinished(const struct cluster *cluster, const char *folder)
{
    CLUSTER_FOREACH_NODE (node, cluster)
        unlink(dump_path(folder, cluster->servers[node].name).text);
    rmdir(folder);
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    const char *folder = ctl->line.operands[0];
    if (!take_admin_lock(ops, error) || !load_cluster(ops, error) || !check_no_move(ops, error))
        return false;
    umask(S_IRWXG | S_IRWXO);
    if (mkdir(folder, S_IRWXU) != 0)
        return error_set(error, STATUS_INVALID, "cannot make the new folder %s: %s", folder,
                         strerror(errno));
    struct timestamp taken_at;
    if (!fill(&ops->cluster, folder, &taken_at, error)) {
        remove_unfinished(&ops->cluster, folder);
        return false;
    }
    int servers = cluster_server_count(&ops->cluster);
    if (ctl->line.json)
        terminal_json(json_pack("{s:i, s:s}", "servers", servers, "taken_at", taken_at.text));
    else
        terminal_line(stdout, "%s holds %d servers as they were at %s", folder, servers,
                      taken_at.text);
    return true;
}

const struct command backup_command = {
    .name = "backup",
    .operands = "FOLDER",
    .summary = "dump every server at one moment into a new folder, while feedd serves",
    .min_operands = 1,
    .max_operands = 1,
    .uses = "",
    .run = run,
};
