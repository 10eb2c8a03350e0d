#include "messages/store_changes.h"

#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store_changes.sql.h"

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct chat_commit *commit = result;
    commit->outcome = (enum chat_outcome)lio_pg_next_int(row);
    commit->version = lio_pg_next_int(row);
    commit->activity = lio_pg_next_int(row);
    commit->seq = lio_pg_next_int(row);
    rows_next_numbers(row, &commit->concerned);
}

void chat_commit(struct store *store, const struct chat_change *change, struct chat_commit *commit,
                 done_fn *done, void *context)
{
    static const struct batch_statement sending = {
        {SQL_COMMIT_MESSAGES, STORE_WRITE, read_commit}, 4, 5, MESSAGE_GAP_MS};
    static const struct batch_statement starting = {
        {SQL_START_CONVERSATIONS, STORE_WRITE, read_commit}, 3, 2, WRITE_GAP_MS};
    static const struct batch_statement changing = {
        {SQL_CHANGE_CONVERSATIONS, STORE_WRITE, read_commit}, 6, 4, WRITE_GAP_MS};
    const struct content *content = &change->content;
    const struct user *actor = &change->actor;
    int64_t id = change->conversation;
    int64_t refusal = change->is_refused ? CHAT_REFUSED : 0;
    if (change->action == CHAT_SEND) {
        struct batch_arguments arguments = {
            {id, actor->number, change->fingerprint, refusal},
            {actor->name, content->key, content->text, content->data, change->attachments}};
        batch_call_for_user(store, &sending, &arguments, commit, done, context);
    } else if (change->action == CHAT_START) {
        struct batch_arguments arguments = {{id, actor->number, change->fingerprint},
                                            {change->people, content->data}};
        batch_call_for_user(store, &starting, &arguments, commit, done, context);
    } else {
        int64_t first = change->subject.number != 0 ? change->subject.number : change->first;
        struct batch_arguments arguments = {
            {id, change->action, actor->number, first, change->second, refusal},
            {actor->name, change->subject.name, content->text, content->data}};
        batch_call_for_user(store, &changing, &arguments, commit, done, context);
    }
}

void conversation_import(struct store *store, const struct imported_conversation *conversation,
                         struct chat_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_IMPORT_CONVERSATIONS, STORE_WRITE, read_commit}, 7, 2, NO_GAP};
    struct batch_arguments arguments = {
        {conversation->id, conversation->owner, conversation->created_ms, conversation->last_seq,
         conversation->reader, conversation->delivered, conversation->read},
        {conversation->people, conversation->data}};
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}

void message_import(struct store *store, const struct message *message, int64_t digest,
                    const char *people, struct chat_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_IMPORT_MESSAGES, STORE_WRITE, read_commit}, 8, 7, NO_GAP};
    const char *subject = message->subject != NULL ? message->subject : "";
    struct batch_arguments arguments = {
        {message->conversation, message->author, message->seq, message->created_ms,
         message->edited_ms, message->has_left, digest,
         user_number(store_cluster(store)->hash_key, subject, strlen(subject))},
        {message->author_name, message->key, message->text, message->data, message->subject, people,
         message->attachments}};
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}

void conversations_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                               void *context)
{
    static const struct statement statement = {SQL_FORGET_IN_CONVERSATIONS, STORE_WRITE,
                                               rows_read_flag};
    routed_write_everywhere(store, &statement, user, had_any, done, context);
}
