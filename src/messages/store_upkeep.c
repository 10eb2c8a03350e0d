#include "messages/store_upkeep.h"

#include "store/pg/batch.h"
#include "store/pg/rows.h"
#include "store_upkeep.sql.h"

static void read_renewal(struct lio_pg_row *row, void *result)
{
    struct renewal *renewal = result;
    renewal->author = lio_pg_next_int(row);
    renewal->since = lio_pg_next_int(row);
    renewal->conversation = lio_pg_next_int(row);
    renewal->seq = lio_pg_next_int(row);
}

void renewal_find(struct store *store, int node, struct renewal *renewal, done_fn *done,
                  void *context)
{
    static const struct statement statement = {SQL_FIND_RENEWAL, STORE_LOOKUP, read_renewal};
    store_call(store, node, &statement, NULL, renewal, done, context);
}

void messages_renew(struct store *store, const struct renewal *renewal, int64_t *reached,
                    done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_RENEW_MESSAGES, STORE_WRITE, rows_read_number}, 3, 0, NO_GAP};
    struct batch_arguments arguments = {
        .numbers = {renewal->conversation, renewal->author, renewal->seq}};
    batch_call_for_user(store, &statement, &arguments, reached, done, context);
}

void renewal_advance(struct store *store, const struct renewal *renewal, int64_t reached,
                     done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_ADVANCE_RENEWALS, STORE_WRITE, NULL}, 4, 0, NO_GAP};
    struct batch_arguments arguments = {
        .numbers = {renewal->author, renewal->since, renewal->conversation, reached}};
    batch_call_for_user(store, &statement, &arguments, NULL, done, context);
}

void conversations_touch(struct store *store, int node, int64_t after, struct numbers *touched,
                         done_fn *done, void *context)
{
    static const struct statement statement = {SQL_TOUCH_CONVERSATIONS, STORE_WRITE,
                                               rows_read_numbers};
    store_call_with(store, node, &statement, after, touched, done, context);
}
