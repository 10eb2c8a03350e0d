#include "store/stats/graph.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/id.h"
#include "graph.sql.h"
#include "store/admin/wait.h"
#include "store/pg/rows.h"

enum {
    SAMPLED_AUTHORS = 20000, /* of one band on one server */
    SAMPLED_FOLLOWEES = 500, /* of one reader */
};

static void add_array(struct lio_pg_params *params, const int64_t *items, size_t count)
{
    struct lio_pg_bytes *array = lio_pg_add_int_array(params);
    for (size_t i = 0; i < count; i++)
        lio_pg_push_int(array, items[i]);
}

/* One server's part of the statistics. */
struct count {
    struct graph_stats *stats;
    int64_t strides[COST_BANDS_MAX]; /* stored posts for each sampled author */
};

static void read_band(struct lio_pg_row *row, void *result)
{
    struct count *count = result;
    int64_t ordinal = lio_pg_next_int(row);
    int64_t authors = lio_pg_next_int(row);
    int64_t follows = lio_pg_next_int(row);
    int64_t most_followers = lio_pg_next_int(row);
    int64_t posts = lio_pg_next_int(row);

    struct graph_band *band = &count->stats->bands[ordinal];
    band->authors += authors;
    band->follows += follows;
    band->most_followers = MAX(band->most_followers, most_followers);
    band->stored.posts += (double)posts;
    band->stored.deliveries += (double)lio_pg_next_int(row);
    count->stats->readers += lio_pg_next_int(row);
    if (authors > SAMPLED_AUTHORS)
        count->strides[ordinal] += posts / SAMPLED_AUTHORS;
}

static void read_recent_posts(struct lio_pg_row *row, void *result)
{
    struct graph_stats *stats = result;
    struct graph_posts *recent = &stats->bands[lio_pg_next_int(row)].recent;
    stats->recent_posts += lio_pg_next_int(row);
    recent->posts += (double)lio_pg_next_int(row);
    recent->deliveries += (double)lio_pg_next_int(row);
}

static bool count_server(struct store *store, int node, const struct numbers *bounds,
                         int64_t since_ms, struct graph_stats *stats, struct error *error)
{
    struct count count = {.stats = stats};
    for (size_t band = 0; band < bounds->count; band++)
        count.strides[band] = 1;
    struct lio_pg_params params = {0};
    add_array(&params, bounds->items, bounds->count);
    if (!store_read_by_map(store, node, SQL_GRAPH_BANDS, &params, read_band, &count, error))
        return false;

    add_array(&params, bounds->items, bounds->count);
    add_array(&params, count.strides, bounds->count);
    lio_pg_add_int(&params, id_at(MAX(since_ms, ID_EPOCH_MS)));
    return store_read_by_map(store, node, SQL_GRAPH_RECENT_POSTS, &params, read_recent_posts, stats,
                             error);
}

bool graph_measure(struct store *store, const struct numbers *bounds, int64_t since_ms,
                   struct graph_stats *stats, struct error *error)
{
    *stats = (struct graph_stats){0};
    STORE_FOREACH_NODE (node, store)
        if (!count_server(store, node, bounds, since_ms, stats, error))
            return false;
    return true;
}

bool graph_pick_readers(struct store *store, size_t count, struct numbers *users,
                        struct error *error)
{
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, (int64_t)count * cluster_shard_count(store_cluster(store), node) /
                                    SHARD_COUNT);
        if (!store_read_by_map(store, node, SQL_GRAPH_PICK_READERS, &params, rows_read_numbers,
                               users, error))
            return false;
    }
    return true;
}

/* Two arrays: the ordinals in `users` of those on this server, and their numbers. */
static void add_users_of(struct lio_pg_params *params, const struct store *store, int node,
                         const struct numbers *users)
{
    struct lio_pg_bytes *ordinals = lio_pg_add_int_array(params);
    struct lio_pg_bytes *numbers = lio_pg_add_int_array(params);
    for (size_t i = 0; i < users->count; i++) {
        if (store_node_of_user(store, users->items[i]) != node)
            continue;
        lio_pg_push_int(ordinals, (int64_t)i);
        lio_pg_push_int(numbers, users->items[i]);
    }
}

struct followees {
    int64_t count;
    struct numbers sample;
};

static void read_followees(struct lio_pg_row *row, void *result)
{
    struct followees *followees = (struct followees *)result + lio_pg_next_int(row);
    followees->count = lio_pg_next_int(row);
    rows_next_numbers(row, &followees->sample);
}

static bool find_followees(struct store *store, const struct numbers *users,
                           struct followees *followees, struct error *error)
{
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        add_users_of(&params, store, node, users);
        lio_pg_add_int(&params, SAMPLED_FOLLOWEES);
        if (!store_read_by_map(store, node, SQL_GRAPH_FOLLOWEES, &params, read_followees, followees,
                               error))
            return false;
    }
    return true;
}

static void read_band_of_user(struct lio_pg_row *row, void *result)
{
    uint8_t *band = (uint8_t *)result + lio_pg_next_int(row);
    *band = (uint8_t)lio_pg_next_int(row);
}

static bool find_bands(struct store *store, const struct numbers *bounds,
                       const struct numbers *users, uint8_t *bands, struct error *error)
{
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        add_users_of(&params, store, node, users);
        add_array(&params, bounds->items, bounds->count);
        if (!store_read_by_map(store, node, SQL_GRAPH_BANDS_OF_USERS, &params, read_band_of_user,
                               bands, error))
            return false;
    }
    return true;
}

/* Each author is looked up once, however many of the readers follow them. */
static bool count_by_band(struct store *store, const struct numbers *bounds,
                          const struct followees *followees, size_t count,
                          struct cost_reader *readers, struct error *error)
{
    struct numbers authors = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t n = 0; n < followees[i].sample.count; n++)
            numbers_add(&authors, followees[i].sample.items[n]);
    numbers_sort(&authors);

    uint8_t *bands = mem_new_array(authors.count, sizeof *bands);
    bool found = find_bands(store, bounds, &authors, bands, error);
    for (size_t i = 0; i < count; i++) {
        const struct numbers *sample = &followees[i].sample;
        for (size_t n = 0; n < sample->count; n++)
            readers[i].follows[bands[numbers_rank(&authors, sample->items[n])]] +=
                (float)followees[i].count / (float)sample->count;
    }
    free(bands);
    numbers_fini(&authors);
    return found;
}

bool graph_describe_readers(struct store *store, const struct numbers *bounds,
                            const struct numbers *users, struct cost_reader *readers,
                            struct error *error)
{
    struct followees *followees = mem_new_array(users->count, sizeof *followees);
    bool described = find_followees(store, users, followees, error) &&
                     count_by_band(store, bounds, followees, users->count, readers, error);
    for (size_t i = 0; i < users->count; i++)
        numbers_fini(&followees[i].sample);
    free(followees);
    return described;
}
