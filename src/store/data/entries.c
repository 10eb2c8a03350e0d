#include "store/data/entries.h"

#include <inttypes.h>
#include <stdio.h>

#include "entries.sql.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct entry_commit *commit = result;
    outcome_read(row, &commit->outcome);
    commit->outbox_id = lio_pg_next_int(row);
}

void entries_commit(struct store *store, const struct entry_change *change,
                    struct entry_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CHANGE_ENTRIES, STORE_WRITE, read_commit}, 8, 2, WRITE_GAP_MS};
    const struct entry *entry = &change->entry;
    struct batch_arguments arguments = {
        {change->owner.number, entry->collection, entry->tag, entry->target, change->action,
         collection_rules(entry->collection)->most, change->since, entry->until_ms},
        {change->owner.name, entry->name},
    };
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}

const struct error *entries_refusal(const struct entry_change *change, enum write_outcome outcome,
                                    struct error *error)
{
    const struct collection_rules *rules = collection_rules(
        outcome == WRITE_TOO_MANY_LISTS ? COLLECTION_LISTS : change->entry.collection);
    switch (outcome) {
    case WRITE_BLOCKED:
        return error_format(error, STATUS_BLOCKED, "there is a block between these users");
    case WRITE_OVER_LIMIT:
    case WRITE_TOO_MANY_LISTS:
        return error_format(error, STATUS_LIMIT, "a user can have at most %" PRId64 " %s",
                            rules->most, rules->plural);
    default:
        return outcome_refusal(outcome, &change->owner, error);
    }
}

void entries_check(struct store *store, int64_t owner, enum collection collection, int64_t target,
                   bool *stands, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_HAS_ENTRIES, STORE_LOOKUP, rows_read_flag}, 3, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {owner, collection, target}};
    batch_call_for_user(store, &statement, &arguments, stands, done, context);
}

void entries_list(struct store *store, const struct entry_query *query,
                  struct list_position position, size_t limit, struct related_users *found,
                  done_fn *done, void *context)
{
    static const struct batch_statement targets = {
        {SQL_LIST_ENTRY_TARGETS, STORE_SCAN, relations_read_list}, 6, 0, NO_GAP};
    static const struct batch_statement owners = {
        {SQL_LIST_ENTRY_OWNERS, STORE_SCAN, rows_read_numbers}, 6, 0, NO_GAP};
    struct batch_arguments arguments = {
        .numbers = {query->target != 0 ? query->target : query->owner, query->collection,
                    query->tag, position.since, position.user, (int64_t)limit}};
    if (query->target != 0)
        relations_gather_list(store, &owners, arguments, position, limit, found, done, context);
    else
        batch_call_for_user(store, &targets, &arguments, found, done, context);
}

static void read_entry(struct lio_pg_row *row, void *result)
{
    struct entry_rows *rows = result;
    struct entry *entry = &rows->items[rows->count];
    entry->collection = (enum collection)lio_pg_next_int(row);
    entry->tag = lio_pg_next_int(row);
    entry->target = lio_pg_next_int(row);
    entry->until_ms = lio_pg_next_int(row);
    const char *name = lio_pg_next_text(row);
    snprintf(entry->name, sizeof entry->name, "%s", name != NULL ? name : "");
    rows->since[rows->count++] = lio_pg_next_int(row);
}

static void load_rows(struct store *store, const struct statement *statement,
                      const int64_t arguments[5], struct entry_rows *rows, done_fn *done,
                      void *context)
{
    struct lio_pg_params params = {0};
    for (size_t i = 0; i < 5; i++)
        lio_pg_add_int(&params, arguments[i]);
    routed_call(store, arguments[0], statement, &params, rows, done, context);
}

void entries_load(struct store *store, int64_t owner, enum collection collection,
                  struct list_position position, size_t limit, struct entry_rows *rows,
                  done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LIST_ENTRIES, STORE_SCAN, read_entry};
    load_rows(store, &statement,
              (int64_t[]){owner, collection, position.since, position.user, (int64_t)limit}, rows,
              done, context);
}

void entries_export(struct store *store, int64_t owner, const struct entry *after,
                    struct entry_rows *rows, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_EXPORT_ENTRIES, STORE_SCAN, read_entry};
    load_rows(store, &statement,
              (int64_t[]){owner, after->collection, after->tag, after->target, PAGE_LIMIT_MAX},
              rows, done, context);
}

void entries_list_on(struct store *store, int64_t target, size_t limit, struct numbers *found,
                     done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_ENTRIES_ON, STORE_SCAN, rows_read_numbers}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {target, (int64_t)limit}};
    batch_call_everywhere(store, &statement, &arguments, rows_clear_numbers, found, done, context);
}
