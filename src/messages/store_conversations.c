#include "messages/store_conversations.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"
#include "store_conversations.sql.h"

static void pass_message(struct lio_pg_row *row, struct message_sink *sink)
{
    struct message message;
    message.conversation = lio_pg_next_int(row);
    message.seq = lio_pg_next_int(row);
    message.version = lio_pg_next_int(row);
    message.author = lio_pg_next_int(row);
    message.author_name = lio_pg_next_text(row);
    message.created_ms = lio_pg_next_int(row);
    message.edited_ms = lio_pg_next_int(row);
    message.key = lio_pg_next_text(row);
    message.text = lio_pg_next_text(row);
    message.data = lio_pg_next_text(row);
    message.attachments = lio_pg_next_text(row);
    message.subject = lio_pg_next_text(row);
    message.has_left = lio_pg_next_bool(row);
    if (message.seq != 0)
        sink->take(sink, &message);
}

/* For a column that several rows repeat, or that only one of them has. */
static void keep_first(struct lio_pg_row *row, char **text)
{
    const char *column = lio_pg_next_text(row);
    if (*text == NULL)
        *text = mem_copy_string(column);
}

static void read_roster(struct lio_pg_row *row, void *result)
{
    struct roster *roster = result;
    roster->version = lio_pg_next_int(row);
    roster->activity = lio_pg_next_int(row);
    roster->fingerprint = lio_pg_next_int(row);
    rows_next_numbers(row, &roster->members);
    rows_next_numbers(row, &roster->leavers);
}

void roster_load(struct store *store, int64_t conversation, int64_t since, struct roster *roster,
                 done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_ROSTERS, STORE_LOOKUP, read_roster}, 2, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {conversation, since}}, roster, done,
                        context);
}

void roster_fini(struct roster *roster)
{
    numbers_fini(&roster->members);
    numbers_fini(&roster->leavers);
}

void conversations_list_undelivered(struct store *store, int64_t author, int64_t settled,
                                    struct numbers *conversations, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_UNDELIVERED, STORE_LOOKUP, rows_read_numbers}, 2, 0, NO_GAP};
    batch_call_everywhere(store, &statement,
                          &(struct batch_arguments){.numbers = {author, settled}},
                          rows_clear_numbers, conversations, done, context);
}

static void read_conversation(struct lio_pg_row *row, void *result)
{
    struct conversation *conversation = result;
    pass_message(row, &conversation->last);
    keep_first(row, &conversation->fields);
    keep_first(row, &conversation->data);
    rows_next_numbers(row, &conversation->members);
    rows_next_numbers(row, &conversation->unread);
}

void conversation_load(struct store *store, int64_t id, int64_t reader, bool with_markers,
                       struct conversation *conversation, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_CONVERSATIONS, STORE_LOOKUP, read_conversation}, 3, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {id, reader, with_markers}},
                        conversation, done, context);
}

void conversation_fini(struct conversation *conversation)
{
    free(conversation->fields);
    free(conversation->data);
    numbers_fini(&conversation->members);
    numbers_fini(&conversation->unread);
}

static void read_listed(struct lio_pg_row *row, void *result)
{
    struct message_list *list = result;
    list->is_allowed = true;
    pass_message(row, &list->sink);
}

void messages_load(struct store *store, int64_t conversation, int64_t reader, int64_t seq,
                   bool is_forward, size_t limit, struct message_list *list, done_fn *done,
                   void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_MESSAGES, STORE_LOOKUP, read_listed}, 5, 0, NO_GAP};
    struct batch_arguments arguments = {
        .numbers = {conversation, reader, seq, is_forward ? 1 : -1, (int64_t)limit}};
    batch_call_for_user(store, &statement, &arguments, list, done, context);
}

static void read_changes(struct lio_pg_row *row, void *result)
{
    struct conversation_changes *changes = result;
    pass_message(row, &changes->sink);
    int64_t version = lio_pg_next_int(row);
    changes->is_whole = lio_pg_next_bool(row);
    if (changes->is_whole)
        changes->reached = (struct reading_place){MAX(version, changes->reached.known), 0};
    else
        changes->reached.begun = version;
    changes->is_described = lio_pg_next_bool(row);
    keep_first(row, &changes->receipts);
}

void conversation_changes_load(struct store *store, int64_t conversation, int64_t reader,
                               struct reading_place from, size_t limit,
                               struct conversation_changes *changes, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_CONVERSATION_CHANGES, STORE_LOOKUP, read_changes}, 5, 0, NO_GAP};
    *changes = (struct conversation_changes){changes->sink, from, .is_whole = true};
    struct batch_arguments arguments = {
        .numbers = {conversation, reader, from.known, from.begun, (int64_t)limit}};
    batch_call_for_user(store, &statement, &arguments, changes, done, context);
}

static void read_name(struct lio_pg_row *row, void *name)
{
    rows_next_name(row, name);
}

void pair_has_written(struct store *store, int64_t writer, int64_t other,
                      char name[USER_NAME_MAX + 1], done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_WRITERS, STORE_LOOKUP, read_name}, 2, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {pair_id(writer, other), writer}},
                        name, done, context);
}

static void read_own_part(struct lio_pg_row *row, void *result)
{
    struct own_part *part = result;
    struct lio_pg_row after_message = {row->rows, row->index, PQnfields(row->rows) - 4};
    keep_first(&after_message, &part->record);
    keep_first(&after_message, &part->data);
    keep_first(&after_message, &part->partner);
    part->reached = lio_pg_next_int(&after_message);
    pass_message(row, &part->sink);
}

void own_part_load(struct store *store, int64_t conversation, int64_t user, int64_t after_seq,
                   struct own_part *part, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_OWN_PARTS, STORE_LOOKUP, read_own_part}, 3, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {conversation, user, after_seq}}, part,
                        done, context);
}
