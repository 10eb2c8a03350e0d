#include "store/stats/threshold_cost.h"

#include "base/join.h"
#include "threshold_cost.sql.h"

static void add_cost(struct lio_pg_row *row, void *result)
{
    struct threshold_cost *cost = result;
    cost->pulled_authors += lio_pg_next_int(row);
    cost->pulled_follows += lio_pg_next_int(row);
    cost->posts += lio_pg_next_int(row);
    cost->deliveries += lio_pg_next_int(row);
}

void threshold_cost_read(struct store *store, int64_t threshold, struct threshold_cost *cost,
                         done_fn *done, void *context)
{
    static const struct statement statement = {SQL_THRESHOLD_COST, STORE_LOOKUP, add_cost};
    *cost = (struct threshold_cost){0};
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, threshold);
        store_call_by_map(store, node, &statement, &params, cost, join_done, join_add(join));
    }
}
