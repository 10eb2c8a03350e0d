#include "store/data/author_index.h"

#include <stdlib.h>
#include <sys/param.h>

#include "author_index.sql.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store/pg/shard_calls.h"

struct index_read {
    struct routed routed;
    const struct requester *requester;
    struct numbers authors;
    int64_t parent; /* in place of authors, for replies */
    struct window window;
    struct window *covered; /* only if it reads forward */
    struct id_list *list;
    size_t depth;
    done_fn *done;
    void *context;
};

/* A server is asked for one id more than the depth. If it has that one, the list ends there. */
static void on_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct index_read *read = context;
    struct id_list *list = read->list;
    size_t before = list->ids.count;
    if (error == NULL)
        rows_next_numbers(&(struct lio_pg_row){rows, 0, 0}, &list->ids);
    if (list->ids.count - before > read->depth) {
        int64_t last = list->ids.items[list->ids.count - 1];
        if (read->covered != NULL)
            read->covered->before = MIN(read->covered->before, last);
        else
            list->floor = MAX(list->floor, last);
    }
    join_done(&read->routed.queries, error);
}

static void on_all_read(void *context, const struct error *error)
{
    struct index_read *read = context;
    numbers_sort(&read->list->ids);
    numbers_drop_through(&read->list->ids, read->list->floor);
    if (read->covered != NULL)
        read->list->ids.count = numbers_rank(&read->list->ids, read->covered->before);
    read->done(read->context, error);
    numbers_fini(&read->authors);
    free(read);
}

static void ask_for_posts(struct index_read *read, int node)
{
    struct store *store = read->routed.store;
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *here = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < read->authors.count; i++) {
        int64_t author = read->authors.items[i];
        if (store_node_of_user(store, author) != node)
            continue;
        if (here == NULL)
            here = lio_pg_add_int_array(&params);
        lio_pg_push_int(here, author);
        shard_calls_add(shard_of_user(author));
        count++;
    }
    if (count == 0)
        return;
    int64_t wanted = (int64_t)read->depth + 1;
    int64_t sample = MIN(wanted, 1 + 2 * wanted / count); /* twice an even share */
    lio_pg_add_int(&params, read->window.after);
    lio_pg_add_int(&params, read->window.before);
    lio_pg_add_int(&params, wanted);
    lio_pg_add_int(&params, sample);
    join_add(&read->routed.queries);
    store_scan_by_map(store, node, (struct scan_request){read->requester, (size_t)count},
                      read->covered != NULL ? SQL_READ_AUTHOR_INDEX_FORWARD : SQL_READ_AUTHOR_INDEX,
                      &params, on_rows, read);
}

static void ask_for_replies(struct index_read *read, int node)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, read->parent);
    lio_pg_add_int(&params, read->window.after);
    lio_pg_add_int(&params, read->window.before);
    lio_pg_add_int(&params, (int64_t)read->depth + 1);
    join_add(&read->routed.queries);
    store_scan_by_map(read->routed.store, node, (struct scan_request){read->requester, 1},
                      SQL_READ_REPLIES, &params, on_rows, read);
}

static void ask_servers(void *owner)
{
    struct index_read *read = owner;
    read->list->ids.count = 0;
    read->list->floor = read->window.after;
    STORE_FOREACH_NODE (node, read->routed.store)
        (read->authors.count > 0 ? ask_for_posts : ask_for_replies)(read, node);
}

static struct index_read *index_read_new(struct store *store, const struct requester *requester,
                                         const struct window *window, size_t depth,
                                         struct id_list *list, done_fn *done, void *context)
{
    struct index_read *read = mem_new(sizeof *read);
    *read = (struct index_read){
        .routed = {store, ask_servers, on_all_read, .context = read},
        .requester = requester,
        .window = *window,
        .list = list,
        .depth = depth,
        .done = done,
        .context = context,
    };
    metrics_add(METRIC_INDEX_READS, 1);
    return read;
}

void author_index_read(struct store *store, const struct requester *requester,
                       const struct numbers *authors, const struct window *window, size_t depth,
                       struct id_list *list, done_fn *done, void *context)
{
    struct index_read *read = index_read_new(store, requester, window, depth, list, done, context);
    for (size_t i = 0; i < authors->count; i++)
        numbers_add(&read->authors, authors->items[i]);
    routed_start(&read->routed);
}

void author_index_read_forward(struct store *store, const struct requester *requester,
                               const struct numbers *authors, struct window *window, size_t depth,
                               struct id_list *list, done_fn *done, void *context)
{
    struct index_read *read = index_read_new(store, requester, window, depth, list, done, context);
    read->covered = window;
    for (size_t i = 0; i < authors->count; i++)
        numbers_add(&read->authors, authors->items[i]);
    routed_start(&read->routed);
}

void author_index_read_replies(struct store *store, const struct requester *requester,
                               int64_t parent, const struct window *window, size_t depth,
                               struct id_list *list, done_fn *done, void *context)
{
    struct index_read *read = index_read_new(store, requester, window, depth, list, done, context);
    read->parent = parent;
    routed_start(&read->routed);
}
