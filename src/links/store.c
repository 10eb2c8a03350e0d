#include "links/store.h"

#include "store.sql.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

void codes_lease(struct store *store, int64_t count, int64_t *first, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LEASE_CODES, STORE_WRITE, rows_read_number};
    store_call_with(store, STORE_HOME, &statement, count, first, done, context);
}

void counter_load(struct store *store, int64_t margin, int64_t *ceiling, done_fn *done,
                  void *context)
{
    static const struct statement statement = {SQL_LOAD_LINK_COUNTER, STORE_LOOKUP,
                                               rows_read_number};
    store_call_with(store, STORE_HOME, &statement, margin, ceiling, done, context);
}

static int64_t number_of(const struct store *store, const struct link_draft *draft)
{
    return code_number(store_cluster(store)->hash_key, draft->code.text);
}

static void read_reserved(struct lio_pg_row *row, void *result)
{
    struct link_draft *draft = result;
    draft->outcome = (int)lio_pg_next_int(row);
    draft->link.id = lio_pg_next_int(row);
    alias_parse(lio_pg_next_text(row), &draft->code);
}

void link_reserve(struct store *store, struct link_draft *draft, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_RESERVE_LINKS, STORE_WRITE, read_reserved}, 5, 2, NO_GAP};
    struct batch_arguments arguments = {{draft->owner.number, number_of(store, draft),
                                         draft->retry_key, draft->fingerprint,
                                         draft->is_import ? 0 : store_settings(store)->links.daily},
                                        {draft->owner.name, draft->code.text}};
    batch_call_for_user(store, &statement, &arguments, draft, done, context);
}

void link_create(struct store *store, struct link_draft *draft, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CREATE_LINKS, STORE_WRITE, outcome_read}, 7, 3, NO_GAP};
    const struct link *link = &draft->link;
    struct batch_arguments arguments = {{number_of(store, draft), link->id, draft->owner.number,
                                         link->created_ms, link->expires_ms, link->state,
                                         draft->is_alias},
                                        {draft->code.text, link->url, link->clicks_by_day}};
    batch_call_for_user(store, &statement, &arguments, &draft->outcome, done, context);
}

void link_unreserve(struct store *store, int64_t owner, int64_t id, bool only_key, done_fn *done,
                    void *context)
{
    static const struct batch_statement statement = {
        {SQL_UNRESERVE_LINKS, STORE_WRITE, NULL}, 3, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {owner, id, only_key}}, NULL, done,
                        context);
}

void link_change(struct store *store, int64_t number, const struct link_change *change,
                 int *outcome, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CHANGE_LINKS, STORE_WRITE, outcome_read}, 4, 1, NO_GAP};
    struct batch_arguments arguments = {{number, change->actor, change->expires_ms, change->state},
                                        {change->url}};
    batch_call_for_user(store, &statement, &arguments, outcome, done, context);
}

void link_erase(struct store *store, int64_t number, int64_t id, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_ERASE_LINKS, STORE_WRITE, NULL}, 2, 0, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){.numbers = {number, id}}, NULL,
                        done, context);
}

static void read_link(struct lio_pg_row *row, void *result)
{
    struct link_sink *sink = result;
    struct link link;
    link.id = lio_pg_next_int(row);
    link.owner = lio_pg_next_int(row);
    link.created_ms = lio_pg_next_int(row);
    link.expires_ms = lio_pg_next_int(row);
    link.state = (enum link_state)lio_pg_next_int(row);
    link.code = lio_pg_next_text(row);
    link.url = lio_pg_next_text(row);
    link.clicks = lio_pg_next_int(row);
    link.clicks_by_day = lio_pg_next_text(row);
    sink->take(sink, &link);
}

void link_load(struct store *store, int64_t number, bool with_clicks, struct link_sink *sink,
               done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_LINKS, STORE_LOOKUP, read_link}, 2, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {number, with_clicks}}, sink, done,
                        context);
}

void aliases_list(struct store *store, int64_t bucket, struct numbers *numbers, done_fn *done,
                  void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_ALIASES, STORE_LOOKUP, rows_read_numbers}, 1, 0, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){.numbers = {bucket}}, numbers,
                        done, context);
}

void links_list(struct store *store, int64_t owner, int64_t before, size_t limit,
                struct numbers *pairs, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_USER_LINKS, STORE_LOOKUP, rows_read_numbers}, 3, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {owner, before, (int64_t)limit}},
                        pairs, done, context);
}

void clicks_add(struct store *store, int64_t number, int64_t day, int64_t count, done_fn *done,
                void *context)
{
    static const struct batch_statement statement = {
        {SQL_ADD_CLICKS, STORE_WRITE, NULL}, 3, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {number, day, count}}, NULL, done,
                        context);
}
