#include "store/data/bodies.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/join.h"
#include "base/mem.h"
#include "bodies.sql.h"
#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store/pg/shard_calls.h"

static void read_post(struct lio_pg_row *row, void *result)
{
    struct post *post = result;
    post->id = lio_pg_next_int(row);
    post->author = lio_pg_next_int(row);
    post->created_ms = lio_pg_next_int(row);
    post->edited_ms = lio_pg_next_int(row);
    post->hidden = lio_pg_next_bool(row);
    post->author_name = mem_copy_string(lio_pg_next_text(row));
    rows_next_content(row, &post->content);
    post->meta = mem_copy_string(lio_pg_next_text(row));
    post->thread.parent_author = lio_pg_next_int(row);
    post->thread.root_author = lio_pg_next_int(row);
    post->thread.root = lio_pg_next_int(row);
    post->thread.is_restricted = lio_pg_next_bool(row);
    post->has_stored_links = lio_pg_next_bool(row);
}

void bodies_load(struct store *store, int64_t id, struct post *post, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_BODIES, STORE_LOOKUP, read_post}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {shard_of_post(id), id}};
    batch_call_for_shard(store, &statement, &arguments, post, done, context);
}

static void read_counted_post(struct lio_pg_row *row, void *result)
{
    struct counted_post *found = result;
    struct subtotal subtotal = {.node = lio_pg_next_int(row)};
    subtotal.counts.likes = lio_pg_next_int(row);
    subtotal.counts.replies = lio_pg_next_int(row);
    subtotal.counts.reposts = lio_pg_next_int(row);
    if (!counts_are_zero(&subtotal.counts))
        buf_add(&found->subtotals, &subtotal, sizeof subtotal);
    size_t size;
    const char *packed = lio_pg_next_bytes(row, &size);
    for (size_t at = sizeof(int64_t); at < size; at += 2 * sizeof(int64_t)) {
        struct tally tally = {subtotal.node, be64_load(packed + at), be64_load(packed + at + 8)};
        buf_add(&found->tallies, &tally, sizeof tally);
    }
    found->answered[subtotal.node] = true;
    if (!PQgetisnull(row->rows, row->index, row->column))
        read_post(row, &found->post);
}

void counted_post_fini(void *result)
{
    struct counted_post *found = result;
    post_fini(&found->post);
    buf_fini(&found->subtotals);
    buf_fini(&found->tallies);
    *found = (struct counted_post){0};
}

void bodies_load_counted(struct store *store, int64_t id, struct counted_post *found, done_fn *done,
                         void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_POSTS, STORE_LOOKUP, read_counted_post}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {shard_of_post(id), id}};
    shard_calls_add(shard_of_post(id));
    batch_call_everywhere(store, &statement, &arguments, counted_post_fini, found, done, context);
}

/* An array of SQL, since a batch's arguments are arrays already. A post depends on the first six.
 */
const char *bodies_spell_links(struct links_text *out, const struct post_links *links)
{
    const struct thread *thread = &links->thread;
    snprintf(
        out->text, sizeof out->text,
        "{%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "}",
        thread->parent_author, thread->root_author, links->original_author,
        links->original_thread.parent_author, links->original_thread.root_author,
        thread->is_restricted ? dependency_on_follow_of(thread->root_author) : 0, thread->root);
    return out->text;
}

void bodies_write(struct store *store, const struct post *post, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_WRITE_BODIES, STORE_WRITE, NULL}, 5, 5, NO_GAP};
    const struct content *content = &post->content;
    struct batch_arguments arguments = {
        {shard_of_post(post->id), post->id, post->author, content->reply_to, content->repost_of},
        {post->author_name, content->key, content->text, content->data, content->traits},
    };
    batch_call_for_shard(store, &statement, &arguments, NULL, done, context);
}

void bodies_store_links(struct store *store, const struct found_links *found, done_fn *done,
                        void *context)
{
    static const struct batch_statement statement = {
        {SQL_STORE_LINKS, STORE_WRITE, NULL}, 4, 1, NO_GAP};
    struct links_text text;
    struct batch_arguments arguments = {
        {shard_of_post(found->post), found->post, found->reply_to, found->is_whole},
        {bodies_spell_links(&text, &found->links)},
    };
    batch_call_for_shard(store, &statement, &arguments, NULL, done, context);
}

void bodies_list_dependents(struct store *store, const struct numbers *causes, size_t limit,
                            struct numbers *posts, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LIST_DEPENDENTS, STORE_SCAN, rows_read_numbers};
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        rows_add_numbers(&params, causes);
        lio_pg_add_int(&params, (int64_t)limit);
        store_call(store, node, &statement, &params, posts, join_done, join_add(join));
    }
}

void bodies_tombstone(struct store *store, int64_t id, int64_t author, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_TOMBSTONE_BODIES, STORE_WRITE, NULL}, 3, 0, WRITE_GAP_MS};
    struct batch_arguments arguments = {.numbers = {shard_of_post(id), id, author}};
    batch_call_for_shard(store, &statement, &arguments, NULL, done, context);
}

static void read_edit(struct lio_pg_row *row, void *result)
{
    struct edit_commit *commit = result;
    commit->outbox_id = lio_pg_next_int(row);
    commit->is_too_large = lio_pg_next_bool(row);
    commit->is_refused = lio_pg_next_bool(row);
    read_post(row, &commit->post);
}

void bodies_edit(struct store *store, int64_t id, const struct post_edit *edit,
                 struct edit_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_EDIT_BODIES, STORE_WRITE, read_edit}, 3, 5, WRITE_GAP_MS};
    char *ruling = ruling_to_json(&edit->ruling);
    struct batch_arguments arguments = {
        {shard_of_post(id), id, edit->hidden},
        {edit->content.text, edit->content.data, edit->meta, edit->reply_policy, ruling}};
    batch_call_for_shard(store, &statement, &arguments, commit, done, context);
    free(ruling);
}

void bodies_detach(struct store *store, int64_t id, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_DETACH_BODIES, STORE_WRITE, NULL}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {shard_of_post(id), id}};
    batch_call_for_shard(store, &statement, &arguments, NULL, done, context);
}

void bodies_forget_mentions(struct store *store, int64_t user, bool *had_any, done_fn *done,
                            void *context)
{
    static const struct statement statement = {SQL_FORGET_MENTIONS, STORE_WRITE, rows_read_flag};
    routed_write_everywhere(store, &statement, user, had_any, done, context);
}
