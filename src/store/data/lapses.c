#include "store/data/lapses.h"

#include "lapses.sql.h"
#include "store/pg/rows.h"

void lapses_list(struct store *store, int node, size_t limit, struct numbers *due, done_fn *done,
                 void *context)
{
    static const struct statement statement = {SQL_LIST_LAPSES, STORE_LOOKUP, rows_read_numbers};
    store_call_with(store, node, &statement, (int64_t)limit, due, done, context);
}
