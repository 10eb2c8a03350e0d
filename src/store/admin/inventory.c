#include "store/admin/inventory.h"

#include <inttypes.h>

#include "base/random.h"
#include "migrate.sql.h"
#include "store/admin/wait.h"
#include "store/pg/conninfo.h"
#include "store/pg/rows.h"
#include "store/schema/schema.h"

static bool check_probe(const char *name, struct lio_pg_row row, struct error *error)
{
    const char *encoding = lio_pg_next_text(&row);
    if (strcmp(encoding, "UTF8") != 0)
        return error_set(error, STATUS_INVALID,
                         "server %s: the database's encoding is %s; create it with ENCODING 'UTF8'",
                         name, encoding);
    if (lio_pg_next_bool(&row))
        return error_set(error, STATUS_INVALID, "server %s is a standby; name its primary", name);
    if (!lio_pg_next_bool(&row))
        return error_set(error, STATUS_INVALID,
                         "server %s: this database is listed twice, in [servers] or the shard map",
                         name);
    return true;
}

static void read_server(struct lio_pg_row *row, void *result)
{
    struct inventory_server *server = result;
    server->version = lio_pg_next_int(row);
    server->cluster = lio_pg_next_int(row);
    server->node = lio_pg_next_int(row);
}

static bool probe(struct inventory *inventory, int index, int64_t run, struct error *error)
{
    struct store *store = inventory->store;
    struct inventory_server *server = &inventory->servers[index];
    const char *name = store_server_name(store, index);
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, run);
    PGresult *rows = store_wait(store, index, SQL_PROBE, &params, error);
    bool fit = rows != NULL && check_probe(name, (struct lio_pg_row){rows, 0, 0}, error);
    PQclear(rows);

    bool has_tables = false;
    return fit &&
           store_read(store, index, SQL_HAS_TABLES, NULL, rows_read_flag, &has_tables, error) &&
           (!has_tables ||
            store_read(store, index, SQL_READ_SERVER, NULL, read_server, server, error)) &&
           (server->version <= schema_version() ||
            cluster_check_schema(name, server->version, error));
}

/* The index of a server in `list`, to which it is added if need be. */
static int index_in(struct cluster *list, const char *name, const char *conninfo)
{
    int index = cluster_find_node(list, name);
    if (index < 0)
        index = list->node_count;
    cluster_set_server(list, index, name, conninfo);
    return index;
}

/* A server in use goes into `list`, and a retired one into `retired`. */
static bool list_mapped(struct inventory *inventory, struct lio_pg_row row, struct cluster *list,
                        struct cluster *retired, struct error *error)
{
    inventory->cluster = lio_pg_next_int(&row);
    int64_t node = lio_pg_next_int(&row);
    const char *name = lio_pg_next_text(&row);
    const char *stored = lio_pg_next_text(&row);
    inventory->retired_nodes[node] = lio_pg_next_bool(&row);
    if (inventory->retired_nodes[node]) {
        index_in(retired, name, "");
        return true;
    }
    const char *conninfo = conninfo_choose(store_settings(inventory->store), name, stored, error);
    if (conninfo == NULL)
        return false;
    struct inventory_server *server = &inventory->servers[index_in(list, name, conninfo)];
    server->mapped = true;
    server->mapped_node = node;
    server->joined = lio_pg_next_bool(&row);
    server->shards = lio_pg_next_int(&row);
    return true;
}

static bool list_servers(struct inventory *inventory, const struct server_setting *newcomer,
                         struct error *error)
{
    const struct settings *settings = store_settings(inventory->store);
    const struct server_setting *lines = settings->servers.items;
    PGresult *rows = NULL;
    if (inventory->servers[STORE_HOME].version > 0 &&
        (rows = store_wait(inventory->store, STORE_HOME, SQL_READ_MAP, NULL, error)) == NULL)
        return false;

    struct cluster list = {0};
    struct cluster retired = {0};
    index_in(&list, lines[STORE_HOME].name, lines[STORE_HOME].conninfo);
    bool listed = true;
    for (int i = 0; listed && i < PQntuples(rows); i++)
        listed = list_mapped(inventory, (struct lio_pg_row){rows, i, 0}, &list, &retired, error);
    PQclear(rows);
    for (size_t line = 0; line < settings->servers.count; line++)
        if (cluster_find_node(&retired, lines[line].name) < 0 && list.node_count < SERVERS_MAX)
            index_in(&list, lines[line].name, lines[line].conninfo);
    if (newcomer != NULL && list.node_count == SERVERS_MAX)
        listed = error_set(error, STATUS_INVALID, "there are %d servers already", SERVERS_MAX);
    else if (newcomer != NULL)
        inventory->newcomer =
            index_in(&list, newcomer->name,
                     conninfo_choose(settings, newcomer->name, newcomer->conninfo, error));
    inventory->count = list.node_count;
    store_set_cluster(inventory->store, &list);
    cluster_fini(&list);
    cluster_fini(&retired);
    return listed;
}

static bool check_server(const struct inventory *inventory, int index, struct error *error)
{
    const struct inventory_server *server = &inventory->servers[index];
    const char *name = store_server_name(inventory->store, index);
    if (index == STORE_HOME && server->node != STORE_HOME)
        return error_set(error, STATUS_INVALID,
                         "%s is first in [servers] but is not the home server", name);
    if (server->cluster != 0 && server->cluster != inventory->cluster)
        return error_set(error, STATUS_INVALID,
                         "server %s belongs to another cluster than the home server %s", name,
                         store_server_name(inventory->store, STORE_HOME));
    bool is_new = index == inventory->newcomer && !server->mapped;
    if (is_new && (server->cluster == 0 || inventory->retired_nodes[server->node]))
        return true;
    if (inventory->cluster != 0 && !server->mapped && !is_new)
        return error_set(error, STATUS_INVALID,
                         "[servers] lists %s, which is not in the shard map; add it with "
                         "`feedctl shard add`",
                         name);
    if (server->cluster != 0 && (is_new || server->node != server->mapped_node))
        return error_set(error, STATUS_INVALID,
                         "server %s: this database has another name in the shard map", name);
    if (server->cluster == 0 && server->joined && index == inventory->newcomer)
        return error_set(error, STATUS_INVALID, "another server is named %s already", name);
    if (server->cluster == 0 && server->joined)
        return error_set(error, STATUS_INVALID,
                         "server %s should hold %" PRId64 " shards but its database is empty; "
                         "check its connection string, or restore it",
                         name, server->shards);
    return true;
}

bool inventory_take(struct inventory *inventory, struct store *store,
                    const struct server_setting *newcomer, struct error *error)
{
    *inventory = (struct inventory){.store = store, .newcomer = -1};
    int64_t run = random_positive();
    if (!probe(inventory, STORE_HOME, run, error) || !list_servers(inventory, newcomer, error))
        return false;
    for (int index = STORE_HOME + 1; index < inventory->count; index++)
        if (!probe(inventory, index, run, error))
            return false;
    for (int index = 0; index < inventory->count; index++)
        if (!check_server(inventory, index, error))
            return false;
    return true;
}
