#include "store/data/reactions.h"

#include "base/join.h"
#include "reactions.sql.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct like_commit *commit = result;
    outcome_read(row, &commit->outcome);
    commit->version = lio_pg_next_int(row);
}

void reactions_commit_like(struct store *store, const struct like *like, struct like_commit *commit,
                           done_fn *done, void *context)
{
    static const struct batch_statement live = {
        {SQL_COMMIT_LIKES, STORE_WRITE, read_commit}, 3, 1, LIKE_GAP_MS};
    static const struct batch_statement imported = {
        {SQL_IMPORT_LIKES, STORE_WRITE, read_commit}, 4, 1, NO_GAP};
    struct batch_arguments arguments = {
        {like->user.number, like->post, like->wanted, like->imported_us}, {like->user.name}};
    batch_call_for_user(store, like->imported_us != 0 ? &imported : &live, &arguments, commit, done,
                        context);
}

static void read_own(struct lio_pg_row *row, void *result)
{
    struct reader_entry *entry = result;
    entry->value = lio_pg_next_int(row);
    entry->repost = lio_pg_next_int(row);
    entry->choices = lio_pg_next_int(row);
}

void reactions_load_own(struct store *store, int64_t user, const struct words *kinds,
                        struct reader_entry *entry, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_REACTIONS, STORE_LOOKUP, read_own}, 2, 1, NO_GAP};
    struct batch_arguments arguments = {{user, entry->key}, {kinds->text}};
    batch_call_for_user(store, &statement, &arguments, entry, done, context);
}

static void read_recent(struct lio_pg_row *row, void *result)
{
    struct recent_reactions *recent = result;
    rows_next_numbers(row, &recent->likes);
    rows_next_numbers(row, &recent->reposts);
    rows_next_numbers(row, &recent->choices);
}

void reactions_load_recent(struct store *store, int64_t user, const struct words *kinds,
                           struct recent_reactions *recent, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_RECENT_REACTIONS, STORE_LOOKUP, read_recent}, 1, 1, NO_GAP};
    struct batch_arguments arguments = {{user}, {kinds->text}};
    batch_call_for_user(store, &statement, &arguments, recent, done, context);
}

void reactions_list_likers(struct store *store, int64_t post, struct list_position position,
                           size_t limit, struct related_users *likers, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_LIKERS, STORE_SCAN, rows_read_numbers}, 4, 0, NO_GAP};
    relations_gather_list(store, &statement, (struct batch_arguments){.numbers = {post}}, position,
                          limit, likers, done, context);
}

void reactions_list_liked(struct store *store, int64_t user, struct list_position position,
                          size_t limit, struct related_users *posts, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_LIKED, STORE_SCAN, relations_read_list}, 4, 0, NO_GAP};
    struct batch_arguments arguments = {
        .numbers = {user, position.since, position.user, (int64_t)limit}};
    batch_call_for_user(store, &statement, &arguments, posts, done, context);
}

void reactions_move_to_originals(struct store *store, const char *originals, done_fn *done,
                                 void *context)
{
    static const struct statement statement = {SQL_MOVE_REACTIONS, STORE_WRITE, NULL};
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        rows_add_shards(&params, store_cluster(store), node);
        lio_pg_add_text(&params, originals);
        store_call(store, node, &statement, &params, NULL, join_done, join_add(join));
    }
}
