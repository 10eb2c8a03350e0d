#include "store/cluster.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "cluster.sql.h"
#include "store/rows.h"

struct load {
    const struct settings *settings;
    struct cluster *cluster;
    done_fn *done;
    void *context;
};

static const struct server_setting *find_server(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->servers.count; i++)
        if (strcmp(settings->servers.items[i].name, name) == 0)
            return &settings->servers.items[i];
    return NULL;
}

bool cluster_check_schema(const char *server, int64_t version, struct error *error)
{
    if (version < SCHEMA_VERSION)
        return error_set(error, STATUS_UNAVAILABLE,
                         "server %s has schema %" PRId64 ", not %d; run `feedctl migrate`", server,
                         version, SCHEMA_VERSION);
    if (version > SCHEMA_VERSION)
        return error_set(error, STATUS_INVALID,
                         "server %s has schema %" PRId64 ", which is newer than this program's %d",
                         server, version, SCHEMA_VERSION);
    return true;
}

static bool read_server(const struct load *load, struct lio_pg_row *row, struct error *error)
{
    struct cluster *cluster = load->cluster;
    const char *home = load->settings->servers.items[0].name;
    size_t key_size;
    cluster->id = lio_pg_next_int(row);
    const void *key = lio_pg_next_bytes(row, &key_size);
    if (!cluster_check_schema(home, lio_pg_next_int(row), error))
        return false;
    if (key_size != sizeof cluster->hash_key)
        return error_set(error, STATUS_INVALID,
                         "%s is first in [servers] but is not the home server", home);
    memcpy(cluster->hash_key, key, key_size);

    const char *name = lio_pg_next_text(row);
    cluster->servers[row->index] = find_server(load->settings, name);
    if (cluster->servers[row->index] == NULL)
        return error_set(error, STATUS_INVALID, "the shard map names %s, which [servers] lacks",
                         name);
    struct numbers shards = {0};
    rows_next_numbers(row, &shards);
    for (size_t i = 0; i < shards.count; i++)
        cluster->node_of_shard[shards.items[i]] = (uint8_t)row->index;
    numbers_fini(&shards);
    return true;
}

static bool read_servers(const struct load *load, const PGresult *rows, struct error *error)
{
    load->cluster->server_count = PQntuples(rows);
    if (PQntuples(rows) == 0)
        return error_set(error, STATUS_UNAVAILABLE, "there is no shard map; run `feedctl migrate`");
    for (int i = 0; i < PQntuples(rows); i++)
        if (!read_server(load, &(struct lio_pg_row){rows, i, 0}, error))
            return false;
    return true;
}

static void on_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct load *load = context;
    struct error mismatch;
    if (error == NULL && !read_servers(load, rows, &mismatch))
        error = &mismatch;
    load->done(load->context, error);
    free(load);
}

void cluster_load(struct store *store, const struct settings *settings, struct cluster *cluster,
                  done_fn *done, void *context)
{
    struct load *load = mem_new(sizeof *load);
    *load = (struct load){settings, cluster, done, context};
    store_query(store, STORE_HOME, STORE_LOOKUP, SQL_LOAD_CLUSTER, NULL, on_rows, load);
}
