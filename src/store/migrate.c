/*
 * Every server is checked before any is changed. Then each step is one transaction, and what has
 * been done is read from the servers, so that a run can be interrupted anywhere:
 *
 *   1. Each server gets its tables, a version at a time, and then all the routines.
 *   2. The first time, the home server gets the cluster's identity and shard map.
 *   3. Each server that has not yet joined takes its node number and shards, and the home server
 *      records that it has. From then on an empty database under that name is refused.
 *
 * The store has no cluster here, so it knows a server by its line in [servers].
 */
#include "store/migrate.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

#include "migrate.sql.h"
#include "schema/001_tables.sql.h"
#include "schema/body_routines.sql.h"
#include "schema/clock.sql.h"
#include "schema/import_routines.sql.h"
#include "schema/outbox_routines.sql.h"
#include "schema/post_routines.sql.h"
#include "schema/reaction_routines.sql.h"
#include "schema/relation_routines.sql.h"
#include "schema/tick_routines.sql.h"
#include "schema/user_routines.sql.h"
#include "store/cluster.h"

/* A pipelined connection takes one statement at a time, so a script is wrapped in one. */
#define SCRIPT(text) SQL_SCRIPT_BEGIN "\n" text "\n" SQL_SCRIPT_END

/* Each sets server.schema_version. */
static const char *const migrations[SCHEMA_VERSION] = {
    SCRIPT(SQL_MIGRATION_1),
};

static const char routines[] =
    SCRIPT(SQL_ROUTINES_CLOCK SQL_ROUTINES_POSTS SQL_ROUTINES_BODIES SQL_ROUTINES_REACTIONS
               SQL_ROUTINES_USERS SQL_ROUTINES_RELATIONS SQL_ROUTINES_OUTBOX SQL_ROUTINES_TICK
                   SQL_ROUTINES_IMPORT);

struct server {
    const char *name;
    /* What it says of itself. */
    int64_t version;
    int64_t cluster; /* 0 until it has joined */
    int64_t node;
    /* What the home server says of it. */
    bool mapped;
    bool joined;
    int64_t mapped_node;
    int64_t shards;
};

struct migration {
    struct store *store;
    const struct settings *settings;
    int64_t cluster; /* 0 while there is none */
    int count;
    struct server servers[SERVERS_MAX];
};

bool migrate_take_turn(struct store *store, bool *taken, struct error *error)
{
    PGresult *rows = store_wait(store, STORE_HOME, SQL_TAKE_TURN, NULL, error);
    if (rows == NULL)
        return false;
    *taken = lio_pg_next_bool(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}

static bool execute(struct store *store, int line, const char *sql, struct lio_pg_params *params,
                    struct error *error)
{
    PGresult *rows = store_wait(store, line, sql, params, error);
    bool done = rows != NULL;
    PQclear(rows);
    return done;
}

static int64_t random_number(void)
{
    int64_t number;
    randombytes_buf(&number, sizeof number);
    return (number & INT64_MAX) | 1;
}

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
                         "server %s: this database is listed twice in [servers]", name);
    return true;
}

static bool probe(struct migration *migration, int line, int64_t run, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, run);
    PGresult *rows = store_wait(migration->store, line, SQL_PROBE, &params, error);
    bool fit = rows != NULL &&
               check_probe(migration->servers[line].name, (struct lio_pg_row){rows, 0, 0}, error);
    PQclear(rows);
    return fit;
}

static bool read_server(struct migration *migration, int line, struct error *error)
{
    PGresult *rows = store_wait(migration->store, line, SQL_HAS_TABLES, NULL, error);
    if (rows == NULL)
        return false;
    bool has_tables = lio_pg_next_bool(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    if (!has_tables)
        return true;

    if ((rows = store_wait(migration->store, line, SQL_READ_SERVER, NULL, error)) == NULL)
        return false;
    struct server *server = &migration->servers[line];
    struct lio_pg_row row = {rows, 0, 0};
    server->version = lio_pg_next_int(&row);
    server->cluster = lio_pg_next_int(&row);
    server->node = lio_pg_next_int(&row);
    PQclear(rows);
    return server->version <= SCHEMA_VERSION ||
           cluster_check_schema(server->name, server->version, error);
}

static bool map_server(struct migration *migration, struct lio_pg_row row, struct error *error)
{
    migration->cluster = lio_pg_next_int(&row);
    int64_t node = lio_pg_next_int(&row);
    const char *name = lio_pg_next_text(&row);
    for (int line = 0; line < migration->count; line++) {
        struct server *server = &migration->servers[line];
        if (strcmp(server->name, name) == 0) {
            server->mapped = true;
            server->mapped_node = node;
            server->joined = lio_pg_next_bool(&row);
            server->shards = lio_pg_next_int(&row);
            return true;
        }
    }
    return error_set(error, STATUS_INVALID, "the shard map names %s, which [servers] lacks", name);
}

static bool read_map(struct migration *migration, struct error *error)
{
    PGresult *rows = store_wait(migration->store, STORE_HOME, SQL_READ_MAP, NULL, error);
    bool matches = rows != NULL;
    for (int i = 0; matches && i < PQntuples(rows); i++)
        matches = map_server(migration, (struct lio_pg_row){rows, i, 0}, error);
    PQclear(rows);
    return matches;
}

static bool check_server(const struct migration *migration, int line, struct error *error)
{
    const struct server *server = &migration->servers[line];
    if (line == STORE_HOME && server->node != STORE_HOME)
        return error_set(error, STATUS_INVALID,
                         "%s is first in [servers] but is not the home server", server->name);
    if (server->cluster != 0 && server->cluster != migration->cluster)
        return error_set(error, STATUS_INVALID,
                         "server %s belongs to another cluster than the home server %s",
                         server->name, migration->servers[STORE_HOME].name);
    if (migration->cluster != 0 && !server->mapped)
        return error_set(error, STATUS_INVALID,
                         "[servers] lists %s, which is not in the shard map; the first migration "
                         "has fixed the servers",
                         server->name);
    if (server->cluster != 0 && server->node != server->mapped_node)
        return error_set(error, STATUS_INVALID,
                         "server %s: this database has another name in the shard map",
                         server->name);
    if (server->cluster == 0 && server->joined)
        return error_set(error, STATUS_INVALID,
                         "server %s should hold %" PRId64 " shards but its database is empty; "
                         "check its connection string, or restore it",
                         server->name, server->shards);
    return true;
}

static bool check_all(struct migration *migration, struct error *error)
{
    int64_t run = random_number();
    for (int line = 0; line < migration->count; line++)
        if (!probe(migration, line, run, error) || !read_server(migration, line, error))
            return false;
    if (migration->servers[STORE_HOME].version > 0 && !read_map(migration, error))
        return false;
    for (int line = 0; line < migration->count; line++)
        if (!check_server(migration, line, error))
            return false;
    return true;
}

static bool install(struct migration *migration, int line, struct error *error)
{
    for (int64_t version = migration->servers[line].version; version < SCHEMA_VERSION; version++)
        if (!execute(migration->store, line, migrations[version], NULL, error))
            return false;
    return execute(migration->store, line, routines, NULL, error);
}

static bool create_cluster(struct migration *migration, const char *author, struct error *error)
{
    uint8_t hash_key[USER_HASH_KEY_SIZE];
    randombytes_buf(hash_key, sizeof hash_key);
    char *live = live_settings_to_json(&migration->settings->live);

    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, random_number());
    lio_pg_add_bytes(&params, hash_key, sizeof hash_key);
    lio_pg_add_int(&params, random_number());
    struct lio_pg_bytes *names = lio_pg_add_text_array(&params);
    for (int line = 0; line < migration->count; line++)
        lio_pg_push_text(names, migration->servers[line].name);
    lio_pg_add_text(&params, author);
    lio_pg_add_text(&params, live);
    free(live);
    return execute(migration->store, STORE_HOME, SQL_CREATE_CLUSTER, &params, error) &&
           read_map(migration, error);
}

static bool claim(struct migration *migration, int line, struct error *error)
{
    const struct server *server = &migration->servers[line];
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, server->mapped_node);
    PGresult *rows = store_wait(migration->store, STORE_HOME, SQL_READ_SHARDS, &params, error);
    if (rows == NULL)
        return false;

    lio_pg_add_int(&params, migration->cluster);
    lio_pg_add_int(&params, server->mapped_node);
    struct lio_pg_bytes *shards = lio_pg_add_int_array(&params);
    for (int i = 0; i < PQntuples(rows); i++)
        lio_pg_push_int(shards, lio_pg_next_int(&(struct lio_pg_row){rows, i, 0}));
    PQclear(rows);
    if ((rows = store_wait(migration->store, line, SQL_JOIN_CLUSTER, &params, error)) == NULL)
        return false;
    bool claimed = PQntuples(rows) == 1;
    PQclear(rows);
    return claimed ||
           error_set(error, STATUS_CONFLICT, "server %s has just joined a cluster; run this again",
                     server->name);
}

static bool join_cluster(struct migration *migration, int line, struct error *error)
{
    const struct server *server = &migration->servers[line];
    if (server->joined)
        return true;
    if (server->cluster == 0 && !claim(migration, line, error))
        return false;
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, server->mapped_node);
    return execute(migration->store, STORE_HOME, SQL_RECORD_JOINED, &params, error);
}

bool migrate_run(struct store *store, const struct settings *settings, const char *author,
                 struct migrated_server *servers, struct error *error)
{
    struct migration migration = {store, settings, .count = (int)settings->servers.count};
    for (int line = 0; line < migration.count; line++)
        migration.servers[line].name = settings->servers.items[line].name;
    if (!check_all(&migration, error))
        return false;

    for (int line = 0; line < migration.count; line++)
        if (!install(&migration, line, error))
            return false;
    if (migration.cluster == 0 && !create_cluster(&migration, author, error))
        return false;
    for (int line = 0; line < migration.count; line++) {
        if (!join_cluster(&migration, line, error))
            return false;
        const struct server *server = &migration.servers[line];
        servers[line] = (struct migrated_server){server->version, server->shards};
    }
    return true;
}
