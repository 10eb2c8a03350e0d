#include "store/cluster/load.h"

#include <stdlib.h>

#include "base/mem.h"
#include "load.sql.h"
#include "store/pg/conninfo.h"
#include "store/pg/rows.h"

struct load {
    const struct settings *settings;
    struct cluster *cluster;
    done_fn *done;
    void *context;
};

static bool read_identity(const struct load *load, struct lio_pg_row *row, struct error *error)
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
    cluster->map_version = lio_pg_next_int(row);
    return true;
}

static bool read_server(const struct load *load, struct lio_pg_row *row, struct error *error)
{
    struct cluster *cluster = load->cluster;
    int node = (int)lio_pg_next_int(row);
    const char *name = lio_pg_next_text(row);
    const char *conninfo = conninfo_choose(load->settings, name, lio_pg_next_text(row), error);
    if (conninfo == NULL)
        return false;
    cluster_set_server(cluster, node, name, conninfo);
    cluster->servers[node].weight = lio_pg_next_int(row);

    struct numbers shards = {0};
    rows_next_numbers(row, &shards);
    for (size_t i = 0; i < shards.count; i++)
        cluster->node_of_shard[shards.items[i]] = (uint8_t)node;
    numbers_fini(&shards);
    return true;
}

static bool read_servers(const struct load *load, const PGresult *rows, struct error *error)
{
    cluster_fini(load->cluster);
    if (PQntuples(rows) == 0)
        return error_set(error, STATUS_UNAVAILABLE, "there is no shard map; run `feedctl migrate`");
    for (int i = 0; i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        if (!read_identity(load, &row, error) || !read_server(load, &row, error))
            return false;
    }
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

void cluster_load(struct store *store, struct cluster *cluster, done_fn *done, void *context)
{
    struct load *load = mem_new(sizeof *load);
    *load = (struct load){store_settings(store), cluster, done, context};
    store_query(store, STORE_HOME, STORE_LOOKUP, SQL_LOAD_CLUSTER, NULL, on_rows, load);
}

void cluster_claim_namespace(struct store *store, int64_t known, int64_t *namespace, done_fn *done,
                             void *context)
{
    static const struct statement statement = {SQL_CLAIM_NAMESPACE, STORE_LOOKUP, rows_read_number};
    store_call_with(store, STORE_HOME, &statement, known, namespace, done, context);
}

void cluster_draw_epoch(struct store *store, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_DRAW_EPOCH, STORE_LOOKUP, NULL};
    store_call(store, STORE_HOME, &statement, NULL, NULL, done, context);
}
