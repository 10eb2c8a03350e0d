#include "store/log/outbox.h"

#include "feed/id.h"
#include "outbox.sql.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

static void read_claim(struct lio_pg_row *row, void *result)
{
    struct fan_out_claim *claim = result;
    claim->post = lio_pg_next_int(row);
    claim->lease = lio_pg_next_int(row);
    claim->author = lio_pg_next_int(row);
    claim->position.since = lio_pg_next_int(row);
    claim->position.user = lio_pg_next_int(row);
    if (claim->position.since == 0)
        claim->position = LIST_START;
    size_t size;
    const char *request = lio_pg_next_bytes(row, &size);
    request_id_adopt(&claim->request, request, size);
}

static void read_entry(struct lio_pg_row *row, void *result)
{
    struct outbox_entry *entry = result;
    entry->kind = (int)lio_pg_next_int(row);
    entry->id = lio_pg_next_int(row);
    entry->actor.number = lio_pg_next_int(row);
    rows_next_name(row, entry->actor.name);
    entry->attempts = lio_pg_next_int(row);
    entry->is_set_aside = lio_pg_next_bool(row);
    rows_next_content(row, &entry->content);
    entry->push = lio_pg_next_bool(row);
    entry->subject = entry->other.number = lio_pg_next_int(row);
    rows_next_name(row, entry->other.name);
    relations_read_side(row, &entry->side);
    read_claim(row, &entry->claim);
}

static void call_on_row(struct store *store, const struct batch_statement *statement, int64_t id,
                        void *result, done_fn *done, void *context)
{
    struct batch_arguments arguments = {.numbers = {id}};
    batch_call(store, id_node(id), statement, &arguments, result, done, context);
}

void outbox_load(struct store *store, int64_t id, struct outbox_entry *entry, done_fn *done,
                 void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_OUTBOX, STORE_LOOKUP, read_entry}, 1, 0, NO_GAP};
    call_on_row(store, &statement, id, entry, done, context);
}

void outbox_claim(struct store *store, int64_t id, int64_t lease, struct fan_out_claim *claim,
                  done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CLAIM_OUTBOX, STORE_WRITE, read_claim}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {id, lease}};
    batch_call(store, id_node(id), &statement, &arguments, claim, done, context);
}

void outbox_claim_overdue(struct store *store, int node, size_t limit, struct numbers *ids,
                          done_fn *done, void *context)
{
    static const struct statement statement = {SQL_CLAIM_OVERDUE, STORE_WRITE, rows_read_numbers};
    store_call_with(store, node, &statement, (int64_t)limit, ids, done, context);
}

void outbox_advance(struct store *store, const struct fan_out_claim *claim, bool for_relay,
                    done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_ADVANCE_OUTBOX, STORE_WRITE, NULL}, 5, 0, NO_GAP};
    struct batch_arguments arguments = {
        .numbers = {claim->post, claim->lease, claim->position.since, claim->position.user,
                    for_relay},
    };
    batch_call(store, id_node(claim->post), &statement, &arguments, NULL, done, context);
}

void outbox_mark(struct store *store, int64_t id, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_MARK_OUTBOX, STORE_WRITE, NULL}, 1, 0, NO_GAP};
    call_on_row(store, &statement, id, NULL, done, context);
}

void outbox_set_aside(struct store *store, int64_t id, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_SET_OUTBOX_ASIDE, STORE_WRITE, NULL}, 1, 0, NO_GAP};
    call_on_row(store, &statement, id, NULL, done, context);
}

void outbox_complete(struct store *store, int64_t id, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_COMPLETE_OUTBOX, STORE_WRITE, NULL}, 1, 0, COMPLETE_GAP_MS};
    call_on_row(store, &statement, id, NULL, done, context);
}

void outbox_demote(struct store *store, int64_t author, int64_t id, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_DEMOTE_POSTS, STORE_WRITE, NULL}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {author, id}};
    batch_call_for_user(store, &statement, &arguments, NULL, done, context);
}

void outbox_complete_as_pulled(struct store *store, int64_t id, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_COMPLETE_AS_PULLED, STORE_WRITE, NULL}, 1, 0, NO_GAP};
    call_on_row(store, &statement, id, NULL, done, context);
}

bool outbox_can_hold(const struct store *store, int64_t id)
{
    return cluster_has_node(store_cluster(store), id_node(id));
}
