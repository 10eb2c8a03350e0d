#include "moderation/store_lists.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store_lists.sql.h"

struct reading {
    struct routed routed;
    struct list_page *page;
    done_fn *done;
    void *context;
};

static void read_row(struct lio_pg_row *row, void *result)
{
    struct list_page *page = result;
    page->rows = mem_resize(page->rows, page->count + 1, sizeof *page->rows);
    page->rows[page->count].position = lio_pg_next_int(row);
    page->rows[page->count++].json = mem_copy_string(lio_pg_next_text(row));
}

static void keep_first(struct list_page *page, size_t count)
{
    while (page->count > count)
        free(page->rows[--page->count].json);
}

static void attempt(void *context)
{
    static const struct statement statements[] = {
        [LIST_ITEMS] = {SQL_LIST_ITEMS, STORE_SCAN, read_row},
        [LIST_REPORTS] = {SQL_LIST_REPORTS, STORE_SCAN, read_row},
        [LIST_OWN_REPORTS] = {SQL_LIST_OWN_REPORTS, STORE_SCAN, read_row},
        [LIST_LOG] = {SQL_LIST_LOG, STORE_SCAN, read_row},
        [LIST_HIDDEN_POSTS] = {SQL_LIST_HIDDEN_POSTS, STORE_SCAN, read_row},
        [LIST_ALL_POSTS] = {SQL_LIST_ALL_POSTS, STORE_SCAN, read_row},
        [LIST_SUSPENDED] = {SQL_LIST_SUSPENDED, STORE_SCAN, read_row},
        [LIST_ERASED] = {SQL_LIST_ERASED, STORE_SCAN, read_row},
    };
    struct reading *reading = context;
    struct list_page *page = reading->page;
    keep_first(page, 0);
    STORE_FOREACH_NODE (node, reading->routed.store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, page->position);
        lio_pg_add_int(&params, (int64_t)page->limit + 1);
        rows_add_numbers(&params, &page->groups);
        lio_pg_add_int(&params, page->viewer);
        lio_pg_add_int(&params, page->only);
        store_call_by_map(reading->routed.store, node, &statements[page->kind], &params, page,
                          join_done, join_add(&reading->routed.queries));
    }
}

static int newest_first(const void *left, const void *right)
{
    int64_t a = ((const struct list_row *)left)->position;
    int64_t b = ((const struct list_row *)right)->position;
    return (a < b) - (a > b);
}

static void end(void *context, const struct error *error)
{
    struct reading *reading = context;
    struct list_page *page = reading->page;
    if (page->count > 0)
        qsort(page->rows, page->count, sizeof *page->rows, newest_first);
    page->more = page->count > page->limit;
    if (page->more)
        page->position = page->rows[page->limit].position;
    keep_first(page, page->limit);
    reading->done(reading->context, error);
    free(reading);
}

void list_page_read(struct store *store, struct list_page *page, done_fn *done, void *context)
{
    struct reading *reading = mem_new(sizeof *reading);
    *reading = (struct reading){{store, attempt, end, .context = reading}, page, done, context};
    routed_start(&reading->routed);
}

void list_page_fini(struct list_page *page)
{
    keep_first(page, 0);
    free(page->rows);
    numbers_fini(&page->groups);
}
