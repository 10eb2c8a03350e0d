#include "notifications/store_inbox.h"

#include "store/pg/batch.h"
#include "store/pg/rows.h"
#include "store_inbox.sql.h"

static json_t *next_json(struct lio_pg_row *row)
{
    const char *text = lio_pg_next_text(row);
    return text != NULL ? json_loads(text, 0, NULL) : NULL;
}

static void read_inbox(struct lio_pg_row *row, void *result)
{
    struct stored_inbox *stored = result;
    stored->inbox.seen = lio_pg_next_int(row);
    stored->inbox.newest = lio_pg_next_int(row);
    stored->inbox.version = lio_pg_next_int(row);
    rows_next_numbers(row, &stored->inbox.muted_threads);
    stored->choices = next_json(row);
}

void inbox_load(struct store *store, int64_t user, struct stored_inbox *stored, done_fn *done,
                void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_INBOXES, STORE_LOOKUP, read_inbox}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {user}};
    batch_call_for_user(store, &statement, &arguments, stored, done, context);
}

void stored_inbox_fini(struct stored_inbox *stored)
{
    inbox_fini(&stored->inbox);
    json_decref(stored->choices);
}

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct inbox_commit *commit = result;
    commit->outcome = (enum write_outcome)lio_pg_next_int(row);
    commit->version = lio_pg_next_int(row);
    commit->choices = next_json(row);
}

void inbox_commit(struct store *store, int64_t user, struct inbox_change change,
                  struct inbox_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CHANGE_INBOXES, STORE_WRITE, read_commit}, 3, 1, WRITE_GAP_MS};
    struct batch_arguments arguments = {{user, change.action, change.number}, {change.text}};
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}
