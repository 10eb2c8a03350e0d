/*
 * Every server is checked before any is changed. What has
 * been done is read from the servers, so that a run can be interrupted anywhere:
 *
 *   1. Each server builds the indexes that it can while the old version still serves.
 *   2. Each server, the home server first, switches to the new version (see upgrade.c).
 *   3. The first time, the home server gets the cluster's identity and shard map.
 *   4. Each server that has not yet joined takes its node number and shards, and the home server
 *      records that it has. From then on an empty database under that name is refused.
 *   5. While the new version serves, an interrupted move is concluded, so that no backfill meets
 *      a shard that is on two servers. Then each server runs its remaining tasks.
 *
 * A server that is added later counts as retired until it is ready, so that nothing depends on it.
 */
#include "store/admin/migrate.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/crash_point.h"
#include "base/random.h"
#include "migrate.sql.h"
#include "store/admin/inventory.h"
#include "store/admin/move.h"
#include "store/admin/wait.h"
#include "store/pg/rows.h"

bool admin_try_lock(struct store *store, bool *taken, struct error *error)
{
    PGresult *rows = store_wait(store, STORE_HOME, SQL_TRY_ADMIN_LOCK, NULL, error);
    if (rows == NULL)
        return false;
    *taken = lio_pg_next_bool(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}

static bool make_plan(const struct inventory *inventory, struct migrate_plan *plan,
                      struct error *error)
{
    struct store *store = inventory->store;
    plan->count = inventory->count;
    for (int index = 0; index < inventory->count; index++) {
        struct migrated_server *server = &plan->servers[index];
        snprintf(server->name, sizeof server->name, "%s", store_server_name(store, index));
        server->version_before = inventory->servers[index].version;
        server->shards = inventory->cluster != 0
                             ? inventory->servers[index].shards
                             : SHARD_COUNT / plan->count + (index < SHARD_COUNT % plan->count);
        if (!upgrade_list_tasks(store, index, server->version_before, &server->tasks, error))
            return false;
    }
    plan->interrupted_move = false;
    return inventory->cluster == 0 || store_read(store, STORE_HOME, SQL_HAS_MOVE, NULL,
                                                 rows_read_flag, &plan->interrupted_move, error);
}

bool migrate_read_plan(struct store *store, struct migrate_plan *plan, struct error *error)
{
    struct inventory inventory;
    return inventory_take(&inventory, store, NULL, error) && make_plan(&inventory, plan, error);
}

static bool create_cluster(struct inventory *inventory, const char *author, struct error *error)
{
    uint8_t hash_key[USER_HASH_KEY_SIZE];
    randombytes_buf(hash_key, sizeof hash_key);
    char *live = live_settings_to_json(&store_settings(inventory->store)->live);

    struct lio_pg_params params = {0};
    inventory->cluster = random_positive();
    lio_pg_add_int(&params, inventory->cluster);
    lio_pg_add_bytes(&params, hash_key, sizeof hash_key);
    lio_pg_add_int(&params, random_positive());
    struct lio_pg_bytes *names = lio_pg_add_text_array(&params);
    for (int index = 0; index < inventory->count; index++) {
        lio_pg_push_text(names, store_server_name(inventory->store, index));
        inventory->servers[index].mapped_node = index;
    }
    lio_pg_add_text(&params, author);
    lio_pg_add_text(&params, live);
    free(live);
    return store_execute(inventory->store, STORE_HOME, SQL_CREATE_CLUSTER, &params, error);
}

/* Has a server that is in no cluster take its node number and its shards. */
static bool claim(struct inventory *inventory, int index, struct error *error)
{
    struct inventory_server *server = &inventory->servers[index];
    if (server->cluster != 0)
        return true;
    struct numbers shards = {0};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, server->mapped_node);
    if (!store_read(inventory->store, STORE_HOME, SQL_READ_SHARDS, &params, rows_read_numbers,
                    &shards, error))
        return false;

    lio_pg_add_int(&params, inventory->cluster);
    lio_pg_add_int(&params, server->mapped_node);
    rows_add_numbers(&params, &shards);
    numbers_fini(&shards);
    return store_read(inventory->store, index, SQL_JOIN_CLUSTER, &params, rows_read_number,
                      &server->cluster, error) &&
           (server->cluster != 0 ||
            error_set(error, STATUS_CONFLICT, "server %s has just joined a cluster; run this again",
                      store_server_name(inventory->store, index)));
}

static bool join_cluster(struct inventory *inventory, int index, struct error *error)
{
    const struct inventory_server *server = &inventory->servers[index];
    if (server->joined)
        return true;
    if (!claim(inventory, index, error))
        return false;
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, server->mapped_node);
    return store_execute(inventory->store, STORE_HOME, SQL_RECORD_JOINED, &params, error);
}

bool migrate_run(struct store *store, const char *author, progress_fn *progress,
                 struct migrate_plan *plan, struct error *error)
{
    struct inventory inventory;
    if (!inventory_take(&inventory, store, NULL, error) || !make_plan(&inventory, plan, error))
        return false;
    for (int index = 0; index < inventory.count; index++)
        if (!upgrade_prepare(store, index, inventory.servers[index].version, progress, error))
            return false;
    crash_point("migrate.prepared");
    for (int index = 0; index < inventory.count; index++)
        if (!upgrade_switch(store, index, inventory.servers[index].version, progress, error))
            return false;
    if (inventory.cluster == 0 && !create_cluster(&inventory, author, error))
        return false;
    for (int index = 0; index < inventory.count; index++)
        if (!join_cluster(&inventory, index, error))
            return false;
    return true;
}

bool migrate_finish(struct store *store, progress_fn *progress, struct error *error)
{
    struct move move = {0};
    bool concluded = move_read(store, &move, error) &&
                     (move.version == 0 || move_conclude(store, &move, progress, error));
    numbers_fini(&move.shards);
    if (!concluded)
        return false;
    crash_point("migrate.finishing");
    STORE_FOREACH_NODE (node, store)
        if (!upgrade_finish(store, node, progress, error))
            return false;
    return true;
}

/* A database that was retired gets its old node number back. */
static bool choose_node(struct inventory *inventory, const char *name, struct error *error)
{
    struct inventory_server *server = &inventory->servers[inventory->newcomer];
    if (server->cluster != 0) {
        server->mapped_node = server->node;
        return true;
    }
    struct lio_pg_params params = {0};
    lio_pg_add_text(&params, name);
    lio_pg_add_int(&params, SERVERS_MAX);
    return store_read(inventory->store, STORE_HOME, SQL_RESERVE_NODE, &params, rows_read_number,
                      &server->mapped_node, error) &&
           (server->mapped_node != STORE_HOME ||
            error_set(error, STATUS_INVALID, "all %d node numbers have been given", SERVERS_MAX));
}

/* A clock that starts at zero would hold back the settled point. */
static bool set_clock(const struct inventory *inventory, struct error *error)
{
    int64_t clock;
    if (!store_read(inventory->store, STORE_HOME, SQL_READ_CLOCK, NULL, rows_read_number, &clock,
                    error))
        return false;
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, clock);
    return store_execute(inventory->store, inventory->newcomer, SQL_SET_CLOCK, &params, error);
}

bool migrate_add_server(struct store *store, const struct server_setting *newcomer, int64_t weight,
                        progress_fn *progress, struct error *error)
{
    struct inventory inventory;
    if (!inventory_take(&inventory, store, newcomer, error))
        return false;
    int64_t version = inventory.servers[inventory.newcomer].version;
    if (!upgrade_prepare(store, inventory.newcomer, version, progress, error) ||
        !upgrade_switch(store, inventory.newcomer, version, progress, error) ||
        !choose_node(&inventory, newcomer->name, error) ||
        !claim(&inventory, inventory.newcomer, error) || !set_clock(&inventory, error))
        return false;
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, inventory.servers[inventory.newcomer].mapped_node);
    lio_pg_add_text(&params, newcomer->name);
    lio_pg_add_text(&params, newcomer->conninfo);
    lio_pg_add_int(&params, weight);
    return store_execute(store, STORE_HOME, SQL_ADMIT_SERVER, &params, error);
}
