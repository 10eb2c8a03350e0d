#include "service/sync/check_server.h"

/* The keys by which this process numbers users, and all that it holds, are the old one's. */
static const struct error other_installation = {
    STATUS_CONFLICT, "the home server now holds another installation, or one that was made anew; "
                     "start feedd again to serve it"};

bool check_server(struct process *process, struct store *store, int node, const struct tick *tick,
                  struct error *error)
{
    const char *name = store_server_name(store, node);
    if (tick->cluster != store_cluster(store)->id || tick->node != node) {
        if (node == STORE_HOME && tick->node == STORE_HOME && tick->cluster != 0)
            process_give_up(process, &other_installation);
        return error_set(error, STATUS_INVALID,
                         "the database of server %s is not the one in the shard map", name);
    }
    if (!tick->has_fsync && !process->settings->postgres.allow_fsync_off &&
        !view_read(process->view).ready) {
        error_format(
            error, STATUS_INVALID,
            "server %s runs with fsync off, so a power cut would lose acknowledged writes; "
            "turn it on, or for a test set postgres.allow_fsync_off",
            name);
        process_give_up(process, error);
        return false;
    }
    return cluster_check_schema(name, tick->schema_version, error);
}
