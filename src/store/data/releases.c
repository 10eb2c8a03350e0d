#include "store/data/releases.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "releases.sql.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"

struct listing {
    struct routed routed;
    struct release_query query;
    struct numbers sources;
    struct numbers *posts; /* negated until the end, so that sorting puts the newest first */
    done_fn *done;
    void *context;
};

static void on_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct listing *listing = context;
    if (error == NULL)
        rows_next_numbers(&(struct lio_pg_row){rows, 0, 0}, listing->posts);
    join_done(&listing->routed.queries, error);
}

static void attempt(void *context)
{
    struct listing *listing = context;
    const struct release_query *query = &listing->query;
    listing->posts->count = 0;
    STORE_FOREACH_NODE (node, listing->routed.store) {
        struct lio_pg_params params = {0};
        rows_add_numbers(&params, &listing->sources);
        lio_pg_add_int(&params, query->since);
        lio_pg_add_int(&params, query->through);
        lio_pg_add_int(&params, query->before);
        lio_pg_add_int(&params, (int64_t)query->limit);
        join_add(&listing->routed.queries);
        store_scan_by_map(listing->routed.store, node, (struct scan_request){query->requester, 1},
                          SQL_LIST_RELEASES, &params, on_rows, listing);
    }
}

static void end(void *context, const struct error *error)
{
    struct listing *listing = context;
    struct numbers *posts = listing->posts;
    numbers_sort(posts);
    posts->count = MIN(posts->count, listing->query.limit);
    for (size_t i = 0; i < posts->count; i++)
        posts->items[i] = -posts->items[i];
    listing->done(listing->context, error);
    numbers_fini(&listing->sources);
    free(listing);
}

void releases_list(struct store *store, const struct release_query *query, struct numbers *posts,
                   done_fn *done, void *context)
{
    const struct feed *feed = query->feed;
    struct listing *listing = mem_new(sizeof *listing);
    *listing = (struct listing){{store, attempt, end, .context = listing},
                                *query,
                                .posts = posts,
                                .done = done,
                                .context = context};
    numbers_add(&listing->sources, feed->only);
    for (size_t i = 0; i < feed->authors.count; i++)
        numbers_add(&listing->sources, feed->authors.items[i]);
    for (size_t i = 0; i < feed->sources.count; i++)
        numbers_add(&listing->sources, feed->sources.items[i]);
    routed_start(&listing->routed);
}
