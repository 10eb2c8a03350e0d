#include "store/admin/crosscheck.h"

#include <stdlib.h>

#include "base/mem.h"
#include "crosscheck.sql.h"
#include "store/admin/wait.h"

enum {
    PAGE_SIZE = 10000
};

struct half {
    int64_t first;
    int64_t second;
    int64_t value;
    bool other_found;
    int64_t other_value;
};

struct page {
    size_t count;
    struct half rows[PAGE_SIZE];
    struct mismatch mismatches[PAGE_SIZE];
};

static int shard_of_body(const struct half *row)
{
    return shard_of_post(row->second);
}

static int shard_of_author(const struct half *row)
{
    return shard_of_user(row->first);
}

static int shard_of_other(const struct half *row)
{
    return shard_of_user(row->second);
}

static bool other_is_set(const struct half *row)
{
    return row->other_value != 0;
}

static bool other_is_equal(const struct half *row)
{
    return row->other_value == row->value;
}

static const struct check {
    const char *walk;
    const char *probe;
    int (*other_shard)(const struct half *row);
    bool (*is_sound)(const struct half *row);
} checks[CROSSCHECKS] = {
    [CHECK_INDEX] = {SQL_WALK_INDEX, SQL_PROBE_BODIES, shard_of_body, other_is_set},
    [CHECK_BODIES] = {SQL_WALK_BODIES, SQL_PROBE_INDEX, shard_of_author, other_is_set},
    [CHECK_RELATIONS] = {SQL_WALK_RELATIONS, SQL_PROBE_MIRRORS, shard_of_other, other_is_equal},
};

static void read_half(struct lio_pg_row *row, void *result)
{
    struct page *page = result;
    struct half *half = &page->rows[page->count++];
    *half = (struct half){.first = lio_pg_next_int(row)};
    half->second = lio_pg_next_int(row);
    half->value = lio_pg_next_int(row);
}

static bool walk_on(struct store *store, const struct check *check, int shard, struct page *page,
                    struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, shard);
    lio_pg_add_int(&params, page->count > 0 ? page->rows[page->count - 1].first : INT64_MIN);
    lio_pg_add_int(&params, page->count > 0 ? page->rows[page->count - 1].second : INT64_MIN);
    lio_pg_add_int(&params, PAGE_SIZE);
    page->count = 0;
    return store_read_by_map(store, store_cluster(store)->node_of_shard[shard], check->walk,
                             &params, read_half, page, error);
}

static void read_other_half(struct lio_pg_row *row, void *result)
{
    struct half *half = &((struct page *)result)->rows[lio_pg_next_int(row)];
    half->other_found = true;
    half->other_value = lio_pg_next_int(row);
}

static bool probe(struct store *store, const struct check *check, int node, struct page *page,
                  struct error *error)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *ordinals = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *shards = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *firsts = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *seconds = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < page->count; i++) {
        int shard = check->other_shard(&page->rows[i]);
        if (store_cluster(store)->node_of_shard[shard] != node)
            continue;
        lio_pg_push_int(ordinals, (int64_t)i);
        lio_pg_push_int(shards, shard);
        lio_pg_push_int(firsts, page->rows[i].first);
        lio_pg_push_int(seconds, page->rows[i].second);
    }
    return store_read_by_map(store, node, check->probe, &params, read_other_half, page, error);
}

static bool check_page(struct store *store, const struct check *check, struct page *page,
                       mismatches_fn *found, void *context, struct error *error)
{
    STORE_FOREACH_NODE (node, store)
        if (page->count > 0 && !probe(store, check, node, page, error))
            return false;
    size_t count = 0;
    for (const struct half *row = page->rows; row < page->rows + page->count; row++)
        if (!check->is_sound(row))
            page->mismatches[count++] =
                (struct mismatch){row->first, row->second, !row->other_found};
    return count == 0 || found(context, page->mismatches, count, error);
}

bool crosscheck_shard(struct store *store, enum crosscheck check, int shard, mismatches_fn *found,
                      void *context, struct error *error)
{
    struct page *page = mem_new(sizeof *page);
    bool checked;
    do
        checked = walk_on(store, &checks[check], shard, page, error) &&
                  check_page(store, &checks[check], page, found, context, error);
    while (checked && page->count == PAGE_SIZE);
    free(page);
    return checked;
}
