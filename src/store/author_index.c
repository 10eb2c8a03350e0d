#include "store/author_index.h"

#include <stdlib.h>
#include <sys/param.h>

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

/* A server is asked for one id more than the depth. If it has that one, the list ends there. */
static void on_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct index_read *read = context;
    struct id_list *list = read->list;
    size_t before = list->ids.count;
    if (error == NULL)
        rows_next_numbers(&(struct lio_pg_row){rows, 0, 0}, &list->ids);
    if (list->ids.count - before > read->depth)
        list->floor = MAX(list->floor, list->ids.items[list->ids.count - 1]);
    join_done(&read->servers, error);
}

static void on_all_read(void *context, const struct error *error)
{
    struct index_read *read = context;
    id_list_trim(read->list, SIZE_MAX);
    read->done(read->context, error);
    free(read);
}

static void ask_server(struct store *store, int node, const struct numbers *authors,
                       const struct window *window, struct index_read *read)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *here = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < authors->count; i++) {
        if (store_node_of_user(store, authors->items[i]) != node)
            continue;
        if (here == NULL)
            here = lio_pg_add_int_array(&params);
        lio_pg_push_int(here, authors->items[i]);
        count++;
    }
    if (count == 0)
        return;
    int64_t wanted = (int64_t)read->depth + 1;
    int64_t sample = MIN(wanted, 1 + 2 * wanted / count); /* twice an even share */
    lio_pg_add_int(&params, window->after);
    lio_pg_add_int(&params, window->before);
    lio_pg_add_int(&params, wanted);
    lio_pg_add_int(&params, sample);
    join_add(&read->servers);
    store_query(store, node, STORE_SCAN, SQL_READ_AUTHOR_INDEX, &params, on_rows, read);
}

static struct index_read *index_read_new(const struct window *window, size_t depth,
                                         struct id_list *list, done_fn *done, void *context)
{
    struct index_read *read = mem_new(sizeof *read);
    *read = (struct index_read){.list = list, .depth = depth, .done = done, .context = context};
    list->ids.count = 0;
    list->floor = window->after;
    metrics_add(METRIC_INDEX_READS, 1);
    join_init(&read->servers, on_all_read, read);
    return read;
}

void author_index_read(struct store *store, const struct numbers *authors,
                       const struct window *window, size_t depth, struct id_list *list,
                       done_fn *done, void *context)
{
    struct index_read *read = index_read_new(window, depth, list, done, context);
    for (int node = 0; node < store_server_count(store); node++)
        ask_server(store, node, authors, window, read);
}

void author_index_read_replies(struct store *store, int64_t parent, const struct window *window,
                               size_t depth, struct id_list *list, done_fn *done, void *context)
{
    struct index_read *read = index_read_new(window, depth, list, done, context);
    for (int node = 0; node < store_server_count(store); node++) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, parent);
        lio_pg_add_int(&params, window->after);
        lio_pg_add_int(&params, window->before);
        lio_pg_add_int(&params, (int64_t)depth + 1);
        join_add(&read->servers);
        store_query(store, node, STORE_SCAN, SQL_READ_REPLIES, &params, on_rows, read);
    }
}
