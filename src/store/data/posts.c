#include "store/data/posts.h"

#include "posts.sql.h"
#include "store/data/bodies.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

static void read_post_commit(struct lio_pg_row *row, void *result)
{
    struct post_commit *commit = result;
    commit->outcome = (enum commit_outcome)lio_pg_next_int(row);
    commit->id = lio_pg_next_int(row);
    commit->followers = lio_pg_next_int(row);
    commit->pulled = lio_pg_next_bool(row);
}

void posts_commit(struct store *store, const struct post_request *request,
                  struct post_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_COMMIT_POSTS, STORE_WRITE, read_post_commit}, 7, 8, WRITE_GAP_MS};
    const struct user *author = request->author;
    const struct content *content = request->content;
    struct links_text links;
    struct batch_arguments arguments = {
        {author->number, request->threshold, request->fingerprint, content->reply_to,
         content->repost_of, request->may_create, request->time_ms},
        {author->name, request->retry_key, content->key, content->text, content->data, request->id,
         content->traits,
         request->links != NULL ? bodies_spell_links(&links, request->links) : NULL},
    };
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}

static void read_deletion_commit(struct lio_pg_row *row, void *result)
{
    struct deletion_commit *commit = result;
    commit->outbox_id = lio_pg_next_int(row);
    commit->post = lio_pg_next_int(row);
    commit->was_repost = lio_pg_next_bool(row);
}

void posts_commit_deletion(struct store *store, int64_t author, int64_t id, const char *key,
                           struct deletion_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_COMMIT_DELETIONS, STORE_WRITE, read_deletion_commit}, 2, 1, WRITE_GAP_MS};
    struct batch_arguments arguments = {{author, id}, {key}};
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}

void posts_commit_detachment(struct store *store, int64_t author, int64_t id, int64_t *outbox_id,
                             done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_COMMIT_DETACHMENTS, STORE_WRITE, rows_read_number}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {author, id}};
    batch_call_for_user(store, &statement, &arguments, outbox_id, done, context);
}

void posts_find_key(struct store *store, int64_t author, const char *key, int64_t *id,
                    done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_FIND_KEYS, STORE_LOOKUP, rows_read_number}, 1, 1, NO_GAP};
    struct batch_arguments arguments = {{author}, {key}};
    batch_call_for_user(store, &statement, &arguments, id, done, context);
}

void posts_load_pulled(struct store *store, int64_t author, int64_t id, bool *pulled, done_fn *done,
                       void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_PULLED, STORE_LOOKUP, rows_read_flag}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {author, id}};
    batch_call_for_user(store, &statement, &arguments, pulled, done, context);
}

void posts_copy_hiding(struct store *store, int64_t author, int64_t id, bool hidden,
                       int64_t version, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_COPY_HIDINGS, STORE_WRITE, NULL}, 3, 0, WRITE_GAP_MS};
    struct batch_arguments arguments = {.numbers = {author, id, hidden ? version : -version}};
    batch_call_for_user(store, &statement, &arguments, NULL, done, context);
}
