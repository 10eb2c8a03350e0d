#include "messages/store_users.h"

#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store_users.sql.h"

static void read_settings(struct lio_pg_row *row, struct message_settings *settings)
{
    settings->from = (enum openness)lio_pg_next_int(row);
    settings->shows_presence = lio_pg_next_bool(row) ? CHOICE_NO : CHOICE_YES;
}

static void read_stance(struct lio_pg_row *row, void *result)
{
    struct stance *stance = result;
    stance->state = (enum user_state)lio_pg_next_int(row);
    rows_next_name(row, stance->name);
    stance->follows = lio_pg_next_bool(row);
    stance->is_blocked = lio_pg_next_bool(row);
    read_settings(row, &stance->settings);
}

void stance_load(struct store *store, int64_t user, int64_t other, struct stance *stance,
                 done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_STANCES, STORE_LOOKUP, read_stance}, 2, 0, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){.numbers = {user, other}},
                        stance, done, context);
}

void blocked_among(struct store *store, int64_t user, const struct numbers *others,
                   struct numbers *blocked, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LIST_BLOCKED_AMONG, STORE_LOOKUP,
                                               rows_read_numbers};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    rows_add_numbers(&params, others);
    routed_call(store, user, &statement, &params, blocked, done, context);
}

static void read_change(struct lio_pg_row *row, void *result)
{
    struct settings_change *change = result;
    outcome_read(row, &change->outcome);
    read_settings(row, &change->settings);
}

void settings_commit(struct store *store, struct settings_change *change, done_fn *done,
                     void *context)
{
    static const struct batch_statement statement = {
        {SQL_CHANGE_MESSAGE_SETTINGS, STORE_WRITE, read_change}, 6, 1, WRITE_GAP_MS};
    struct batch_arguments arguments = {
        {change->user.number, change->settings.from, change->settings.shows_presence,
         change->is_import, change->cost,
         change->is_import ? 0 : store_settings(store)->messages.daily_conversations * MEMBERS_MAX},
        {change->is_import ? NULL : change->user.name}};
    batch_call_for_user(store, &statement, &arguments, change, done, context);
}

void inbox_deliver(struct store *store, const struct inbox_entry *entry, enum inbox_urgency urgency,
                   done_fn *done, void *context)
{
    static const struct batch_statement statements[] = {
        [INBOX_AWAITED] = {{SQL_DELIVER_TO_INBOXES, STORE_WRITE, NULL}, 5, 0, NO_GAP},
        [INBOX_GATHERED] = {{SQL_DELIVER_TO_INBOXES, STORE_WRITE, NULL}, 5, 0, INBOX_GAP_MS},
        [INBOX_IN_BULK] = {{SQL_DELIVER_TO_INBOXES, STORE_SCAN, NULL}, 5, 0, NO_GAP},
    };
    struct batch_arguments arguments = {.numbers = {entry->owner, entry->conversation,
                                                    entry->version, entry->activity,
                                                    entry->partner}};
    batch_call_for_user(store, &statements[urgency], &arguments, NULL, done, context);
}

void inbox_list_latest(struct store *store, int64_t owner, struct list_position before,
                       size_t limit, struct numbers *entries, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_LATEST_CONVERSATIONS, STORE_LOOKUP, rows_read_numbers}, 4, 0, NO_GAP};
    batch_call_for_user(
        store, &statement,
        &(struct batch_arguments){.numbers = {owner, before.since, before.user, (int64_t)limit}},
        entries, done, context);
}

void inbox_list_changed(struct store *store, int64_t owner, int64_t since, int64_t first,
                        size_t limit, struct numbers *entries, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_CHANGED_CONVERSATIONS, STORE_LOOKUP, rows_read_numbers}, 4, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {owner, since, first, (int64_t)limit}},
                        entries, done, context);
}

void inbox_find(struct store *store, int64_t owner, int64_t first, int64_t *conversation,
                done_fn *done, void *context)
{
    static const struct statement statement = {SQL_FIND_NEXT_CONVERSATION, STORE_LOOKUP,
                                               rows_read_number};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, owner);
    lio_pg_add_int(&params, first);
    routed_call(store, owner, &statement, &params, conversation, done, context);
}
