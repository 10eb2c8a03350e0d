#include "threads/store.h"

#include "store.sql.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

void threads_list_children(struct store *store, int64_t parent, int64_t first, size_t limit,
                           struct numbers *ids, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_CHILDREN, STORE_LOOKUP, rows_read_numbers}, 3, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {parent, first, (int64_t)limit}};
    batch_call_everywhere(store, &statement, &arguments, rows_clear_numbers, ids, done, context);
}
