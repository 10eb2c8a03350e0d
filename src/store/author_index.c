#include "store/author_index.h"

#include <stdlib.h>

#include "author_index.sql.h"
#include "base/join.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "store/rows.h"

struct index_read {
    struct join servers;
    struct id_list *list;
    size_t depth;
    done_fn *done;
    void *context;
};

/* Each server gave one more than the depth, so the trim finds the floor if there is one. */
static void on_all_read(void *context, const struct error *error)
{
    struct index_read *read = context;
    id_list_trim(read->list, read->depth);
    read->done(read->context, error);
    free(read);
}

static void ask_server(struct store *store, int node, const struct numbers *authors,
                       const struct window *window, struct index_read *read)
{
    static const struct statement statement = {SQL_READ_AUTHOR_INDEX, STORE_SCAN,
                                               rows_read_numbers};
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *here = NULL;
    for (size_t i = 0; i < authors->count; i++) {
        if (store_node_of_user(store, authors->items[i]) != node)
            continue;
        if (here == NULL)
            here = lio_pg_add_int_array(&params);
        lio_pg_push_int(here, authors->items[i]);
    }
    if (here == NULL)
        return;
    lio_pg_add_int(&params, window->after);
    lio_pg_add_int(&params, window->before);
    lio_pg_add_int(&params, (int64_t)read->depth + 1);
    store_call(store, node, &statement, &params, &read->list->ids, join_done,
               join_add(&read->servers));
}

void author_index_read(struct store *store, const struct numbers *authors,
                       const struct window *window, size_t depth, struct id_list *list,
                       done_fn *done, void *context)
{
    struct index_read *read = mem_new(sizeof *read);
    *read = (struct index_read){.list = list, .depth = depth, .done = done, .context = context};
    list->ids.count = 0;
    list->floor = window->after;
    metrics_add(METRIC_INDEX_READS, 1);
    join_init(&read->servers, on_all_read, read);
    for (int node = 0; node < store_server_count(store); node++)
        ask_server(store, node, authors, window, read);
}
