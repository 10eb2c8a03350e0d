#include "store/data/erasure.h"

#include "erasure.sql.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"

void erasure_claim(struct store *store, int node, size_t limit, struct numbers *users,
                   done_fn *done, void *context)
{
    static const struct statement statement = {SQL_CLAIM_ERASURES, STORE_WRITE, rows_read_numbers};
    store_call_with(store, node, &statement, (int64_t)limit, users, done, context);
}

static void read_remains(struct lio_pg_row *row, void *result)
{
    struct remains *remains = result;
    rows_next_numbers(row, &remains->posts);
    rows_next_numbers(row, &remains->related_users);
    remains->clock = lio_pg_next_int(row);
}

void erasure_list_remains(struct store *store, int64_t user, size_t limit, struct remains *remains,
                          done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LIST_REMAINS, STORE_SCAN, read_remains};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    lio_pg_add_int(&params, (int64_t)limit);
    routed_call(store, user, &statement, &params, remains, done, context);
}

void erasure_end_step(struct store *store, int64_t user, bool finished, done_fn *done,
                      void *context)
{
    static const struct statement statement = {SQL_END_ERASURE_STEP, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    lio_pg_add_bool(&params, finished);
    routed_call(store, user, &statement, &params, NULL, done, context);
}
