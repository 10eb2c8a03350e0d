#include "store/data/feed_index.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "feed/source.h"
#include "feed_index.sql.h"
#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store/pg/shard_calls.h"

struct index_read {
    struct routed routed;
    const struct requester *requester;
    struct feed feed; /* with copies of its numbers; a single author or source is among them */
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
    numbers_fini(&read->feed.authors);
    numbers_fini(&read->feed.sources);
    free(read);
}

/* `params` has what is asked about. */
static void add_window(const struct index_read *read, struct lio_pg_params *params)
{
    lio_pg_add_int(params, read->window.after);
    lio_pg_add_int(params, read->window.before);
    lio_pg_add_int(params, (int64_t)read->depth + 1);
}

static void scan(struct index_read *read, int node, size_t probes, const char *backward,
                 const char *forward, struct lio_pg_params *params)
{
    join_add(&read->routed.queries);
    store_scan_by_map(read->routed.store, node, (struct scan_request){read->requester, probes},
                      read->covered != NULL ? forward : backward, params, on_rows, read);
}

static void ask_for_authors(struct index_read *read, int node)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *here = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < read->feed.authors.count; i++) {
        int64_t author = read->feed.authors.items[i];
        if (store_node_of_user(read->routed.store, author) != node)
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
    add_window(read, &params);
    lio_pg_add_int(&params, MIN(wanted, 1 + 2 * wanted / count)); /* twice an even share */
    scan(read, node, (size_t)count, SQL_READ_AUTHOR_INDEX, SQL_READ_AUTHOR_INDEX_FORWARD, &params);
}

static void ask_for_sources(struct index_read *read, int node)
{
    struct lio_pg_params params = {0};
    rows_add_numbers(&params, &read->feed.sources);
    add_window(read, &params);
    scan(read, node, read->feed.sources.count, SQL_READ_SOURCES, SQL_READ_SOURCES_FORWARD, &params);
}

static void ask_for_only(struct index_read *read, int node)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, read->feed.only);
    add_window(read, &params);
    if (read->feed.kind == FEED_PUBLIC)
        scan(read, node, 1, SQL_READ_PUBLIC, SQL_READ_PUBLIC_FORWARD, &params);
    else if (read->feed.kind == FEED_QUOTES)
        scan(read, node, 1, SQL_READ_QUOTES, SQL_READ_QUOTES_FORWARD, &params);
    else
        scan(read, node, 1, SQL_READ_REPLIES, NULL, &params);
}

static void ask_servers(void *owner)
{
    struct index_read *read = owner;
    read->list->ids.count = 0;
    read->list->floor = read->window.after;
    STORE_FOREACH_NODE (node, read->routed.store) {
        ask_for_authors(read, node);
        if (read->feed.sources.count > 0)
            ask_for_sources(read, node);
        else if (read->feed.authors.count == 0)
            ask_for_only(read, node);
    }
}

static struct feed copy_of(const struct feed *feed)
{
    struct feed copy = {.kind = feed->kind, .only = feed->only};
    for (size_t i = 0; i < feed->authors.count; i++)
        numbers_add(&copy.authors, feed->authors.items[i]);
    for (size_t i = 0; i < feed->sources.count; i++)
        numbers_add(&copy.sources, feed->sources.items[i]);
    if (feed->kind == FEED_AUTHOR)
        numbers_add(&copy.authors, feed->only);
    else if (feed->kind == FEED_TOPIC || feed->kind == FEED_GROUP)
        numbers_add(&copy.sources, feed->only);
    return copy;
}

static struct index_read *index_read_new(struct store *store, const struct requester *requester,
                                         const struct feed *feed, const struct window *window,
                                         size_t depth, struct id_list *list, done_fn *done,
                                         void *context)
{
    struct index_read *read = mem_new(sizeof *read);
    *read = (struct index_read){
        .routed = {store, ask_servers, on_all_read, .context = read},
        .requester = requester,
        .feed = copy_of(feed),
        .window = *window,
        .list = list,
        .depth = depth,
        .done = done,
        .context = context,
    };
    metrics_add(METRIC_INDEX_READS, 1);
    return read;
}

void feed_index_read(struct store *store, const struct requester *requester,
                     const struct feed *feed, const struct window *window, size_t depth,
                     struct id_list *list, done_fn *done, void *context)
{
    routed_start(
        &index_read_new(store, requester, feed, window, depth, list, done, context)->routed);
}

void feed_index_read_forward(struct store *store, const struct requester *requester,
                             const struct feed *feed, struct window *window, size_t depth,
                             struct id_list *list, done_fn *done, void *context)
{
    struct index_read *read =
        index_read_new(store, requester, feed, window, depth, list, done, context);
    read->covered = window;
    routed_start(&read->routed);
}

void feed_index_list_author(struct store *store, int64_t author, int64_t top, size_t limit,
                            struct numbers *found, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_AUTHOR_POSTS, STORE_SCAN, rows_read_numbers}, 3, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {author, top, (int64_t)limit}};
    batch_call_for_user(store, &statement, &arguments, found, done, context);
}

void feed_index_list_group(struct store *store, int64_t group, size_t limit, struct numbers *found,
                           done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_GROUP_POSTS, STORE_SCAN, rows_read_numbers}, 3, 0, NO_GAP};
    struct batch_arguments arguments = {
        .numbers = {group, source_of_comments_in(group), (int64_t)limit}};
    batch_call_everywhere(store, &statement, &arguments, rows_clear_numbers, found, done, context);
}

void feed_index_list_replies(struct store *store, int64_t post, size_t limit, struct numbers *found,
                             done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_NEWEST_REPLIES, STORE_LOOKUP, rows_read_numbers}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {post, (int64_t)limit}};
    batch_call_everywhere(store, &statement, &arguments, rows_clear_numbers, found, done, context);
}
