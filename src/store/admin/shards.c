#include "store/admin/shards.h"

#include "shards.sql.h"
#include "store/admin/wait.h"

bool shards_set_weight(struct store *store, int node, int64_t weight, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, node);
    lio_pg_add_int(&params, weight);
    return store_execute(store, STORE_HOME, SQL_SHARDS_SET_WEIGHT, &params, error);
}

bool shards_retire_server(struct store *store, int node, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, node);
    return store_execute(store, STORE_HOME, SQL_SHARDS_RETIRE_SERVER, &params, error);
}

static void read_fault(struct lio_pg_row *row, void *faults)
{
    json_array_append_new(faults, json_string(lio_pg_next_text(row)));
}

bool shards_check_ownership(struct store *store, int node, json_t *faults, struct error *error)
{
    const struct cluster *cluster = store_cluster(store);
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, cluster->id);
    lio_pg_add_int(&params, node);
    struct lio_pg_bytes *shards = lio_pg_add_int_array(&params);
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        if (cluster->node_of_shard[shard] == node)
            lio_pg_push_int(shards, shard);
    return store_read(store, node, SQL_SHARDS_FIND_FAULTS, &params, read_fault, faults, error);
}

bool shards_check_counts(struct store *store, int node, json_t *faults, struct error *error)
{
    return store_read(store, node, SQL_SHARDS_FIND_MISCOUNTS, NULL, read_fault, faults, error);
}
