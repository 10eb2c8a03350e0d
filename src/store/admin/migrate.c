/*
 * Every server is checked before any is changed. Then each step is one transaction, and what has
 * been done is read from the servers, so that a run can be interrupted anywhere:
 *
 *   1. Each server gets its tables, a version at a time, and then all the routines.
 *   2. The first time, the home server gets the cluster's identity and shard map.
 *   3. Each server that has not yet joined takes its node number and shards, and the home server
 *      records that it has. From then on an empty database under that name is refused.
 *
 * A server that is added later counts as retired until it is ready, so that nothing depends on it.
 */
#include "store/admin/migrate.h"

#include <stdlib.h>

#include "base/random.h"
#include "migrate.sql.h"
#include "store/admin/inventory.h"
#include "store/admin/wait.h"
#include "store/pg/rows.h"
#include "store/schema/schema.h"

bool admin_try_lock(struct store *store, bool *taken, struct error *error)
{
    PGresult *rows = store_wait(store, STORE_HOME, SQL_TRY_ADMIN_LOCK, NULL, error);
    if (rows == NULL)
        return false;
    *taken = lio_pg_next_bool(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}

/* A pipelined connection takes one statement at a time, so the script is wrapped in one. */
static bool install(const struct inventory *inventory, int index, struct error *error)
{
    static struct buf scripts[SCHEMA_VERSION + 1]; /* the store knows each by its address */
    int64_t version = inventory->servers[index].version;
    struct buf *script = &scripts[version];
    if (script->size == 0) {
        buf_printf(script, "%s\n%s\n", SQL_SCRIPT_BEGIN,
                   version < SCHEMA_VERSION ? SQL_DROP_ROUTINES : "");
        for (const struct migration *each = core_schema.migrations; each->version != 0; each++)
            if (each->version > version)
                buf_printf(script, "%s\n", each->script);
        schema_write_routines(script);
        buf_add_string(script, SQL_SCRIPT_END);
    }
    return store_execute(inventory->store, index, script->data, NULL, error);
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
    server->shards = (int64_t)shards.count;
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

bool migrate_run(struct store *store, const char *author, struct migrated_server *servers,
                 struct error *error)
{
    struct inventory inventory;
    if (!inventory_take(&inventory, store, NULL, error))
        return false;
    for (int index = 0; index < inventory.count; index++)
        if (!install(&inventory, index, error))
            return false;
    if (inventory.cluster == 0 && !create_cluster(&inventory, author, error))
        return false;
    for (int index = 0; index < inventory.count; index++) {
        if (!join_cluster(&inventory, index, error))
            return false;
        const struct inventory_server *server = &inventory.servers[index];
        servers[index] = (struct migrated_server){server->version, server->shards};
    }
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
                        struct error *error)
{
    struct inventory inventory;
    if (!inventory_take(&inventory, store, newcomer, error) ||
        !install(&inventory, inventory.newcomer, error) ||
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
