/* Each server is measured by an operation of its own, and all add to the same sums. */
#include "store/stats/graph.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/steps.h"
#include "feed/id.h"
#include "graph.sql.h"
#include "store/pg/rows.h"

enum {
    SAMPLED_AUTHORS = 20000 /* of one band on one server */
};

static step_fn count_bands, count_recent_posts;
static step_fn *const steps[] = {count_bands, count_recent_posts, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    int node;
    const struct numbers *bounds;
    int64_t since_ms;
    struct numbers strides; /* by band: stored posts for each sampled author */
    struct graph_stats *stats;
    done_fn *done;
    void *context;
};

static done_fn end;

void graph_measure(struct store *store, const struct numbers *bounds, int64_t since_ms,
                   struct graph_stats *stats, done_fn *done, void *context)
{
    *stats = (struct graph_stats){0};
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store) {
        struct operation *op = mem_new(sizeof *op);
        *op = (struct operation){.store = store,
                                 .node = node,
                                 .bounds = bounds,
                                 .since_ms = since_ms,
                                 .stats = stats,
                                 .done = join_done,
                                 .context = join_add(join)};
        steps_run(&op->steps, steps, end, op);
    }
}

static void read_band(struct lio_pg_row *row, void *result)
{
    struct operation *op = result;
    int64_t index = lio_pg_next_int(row);
    int64_t authors = lio_pg_next_int(row);
    int64_t follows = lio_pg_next_int(row);
    int64_t most_followers = lio_pg_next_int(row);
    int64_t posts = lio_pg_next_int(row);

    struct graph_band *band = &op->stats->bands[index];
    band->authors += authors;
    band->follows += follows;
    band->most_followers = MAX(band->most_followers, most_followers);
    band->stored.posts += (double)posts;
    band->stored.deliveries += (double)lio_pg_next_int(row);
    op->stats->readers += lio_pg_next_int(row);
    if (authors > SAMPLED_AUTHORS)
        op->strides.items[index] += posts / SAMPLED_AUTHORS;
}

static void count_bands(void *context)
{
    static const struct statement statement = {SQL_GRAPH_BANDS, STORE_LOOKUP, read_band};
    struct operation *op = context;
    while (op->strides.count < op->bounds->count)
        numbers_add(&op->strides, 1);
    struct lio_pg_params params = {0};
    rows_add_numbers(&params, op->bounds);
    store_call_by_map(op->store, op->node, &statement, &params, op, AWAIT(&op->steps));
}

static void read_recent_posts(struct lio_pg_row *row, void *result)
{
    struct graph_stats *stats = result;
    struct graph_posts *recent = &stats->bands[lio_pg_next_int(row)].recent;
    stats->recent_posts += lio_pg_next_int(row);
    recent->posts += (double)lio_pg_next_int(row);
    recent->deliveries += (double)lio_pg_next_int(row);
}

static void count_recent_posts(void *context)
{
    static const struct statement statement = {SQL_GRAPH_RECENT_POSTS, STORE_LOOKUP,
                                               read_recent_posts};
    struct operation *op = context;
    struct lio_pg_params params = {0};
    rows_add_numbers(&params, op->bounds);
    rows_add_numbers(&params, &op->strides);
    lio_pg_add_int(&params, id_at(MAX(op->since_ms, ID_EPOCH_MS)));
    store_call_by_map(op->store, op->node, &statement, &params, op->stats, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    numbers_fini(&op->strides);
    free(op);
}
