/*
 * The snapshots are taken while every server's fence is up, so no write commits between any two of
 * them. A write that spans servers is then whole in them, or else still in an outbox.
 */
#include "store/admin/snapshot.h"

#include <stdio.h>
#include <unistd.h>

#include "snapshot.sql.h"

enum {
    STEP_TIMEOUT_MS = 10000,
    ATTEMPTS = 30,
    PAUSE_US = 300 * 1000,
};

static bool run_on_all(struct session *sessions, const struct cluster *cluster, const char *sql,
                       struct error *error)
{
    CLUSTER_FOREACH_NODE (node, cluster)
        if (!session_run(&sessions[node], sql, NULL, STEP_TIMEOUT_MS, NULL, error))
            return false;
    return true;
}

static bool open_all(struct session *sessions, const struct cluster *cluster, struct error *error)
{
    CLUSTER_FOREACH_NODE (node, cluster)
        if (!session_open(&sessions[node], &cluster->servers[node], error))
            return false;
    return true;
}

static void close_all(struct session *sessions)
{
    for (int node = 0; node < SERVERS_MAX; node++)
        session_close(&sessions[node]);
}

static bool export_all(struct snapshots *snapshots, const struct cluster *cluster,
                       struct error *error)
{
    CLUSTER_FOREACH_NODE (node, cluster) {
        PGresult *rows = session_query(&snapshots->holders[node], SQL_SNAPSHOT_EXPORT, NULL, error);
        if (rows == NULL)
            return false;
        snprintf(snapshots->names[node], sizeof snapshots->names[node], "%s",
                 lio_pg_next_text(&(struct lio_pg_row){rows, 0, 0}));
        PQclear(rows);
    }
    return true;
}

/* Lowering a fence fails if it has fallen meanwhile. */
static bool export_behind_fences(struct snapshots *snapshots, const struct cluster *cluster,
                                 struct error *error)
{
    struct session fences[SERVERS_MAX] = {0};
    bool taken = open_all(fences, cluster, error) &&
                 run_on_all(fences, cluster, SQL_SNAPSHOT_LIMIT_FENCE, error) &&
                 run_on_all(fences, cluster, SQL_SNAPSHOT_RAISE_FENCE, error) &&
                 export_all(snapshots, cluster, error) &&
                 run_on_all(fences, cluster, SQL_SNAPSHOT_LOWER_FENCE, error);
    close_all(fences);
    return taken;
}

bool snapshots_take(struct snapshots *snapshots, const struct cluster *cluster, struct error *error)
{
    if (!open_all(snapshots->holders, cluster, error))
        return false;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!run_on_all(snapshots->holders, cluster, SQL_SNAPSHOT_BEGIN, error))
            return false;
        if (export_behind_fences(snapshots, cluster, error))
            return true;
        if (!run_on_all(snapshots->holders, cluster, SQL_SNAPSHOT_END, error))
            return false;
        usleep(PAUSE_US);
    }
    return error_prefix(error, "writes could not be paused briefly enough: ");
}

void snapshots_close(struct snapshots *snapshots)
{
    close_all(snapshots->holders);
}
