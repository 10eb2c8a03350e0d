#include "store/stats/shard_usage.h"

#include "base/join.h"
#include "shard_usage.sql.h"

static void read_size(struct lio_pg_row *row, void *result)
{
    struct shard_usage *usage = (struct shard_usage *)result + lio_pg_next_int(row);
    usage->posts = lio_pg_next_int(row);
    usage->rows = usage->posts + lio_pg_next_int(row);
}

static void read_calls(struct lio_pg_row *row, void *result)
{
    struct shard_usage *usage = (struct shard_usage *)result + lio_pg_next_int(row);
    usage->calls = lio_pg_next_int(row);
}

void shard_usage_read_sizes(struct store *store, struct shard_usage usage[SHARD_COUNT],
                            done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SHARD_USAGE_SIZES, STORE_LOOKUP, read_size};
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store)
        store_call(store, node, &statement, NULL, usage, join_done, join_add(join));
}

void shard_usage_read_calls(struct store *store, struct shard_usage usage[SHARD_COUNT],
                            done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SHARD_USAGE_CALLS, STORE_LOOKUP, read_calls};
    store_call(store, STORE_HOME, &statement, NULL, usage, done, context);
}
