#include "store/admin/import.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "import.sql.h"
#include "store/admin/wait.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

bool import_read_time(struct store *store, int64_t *unix_ms, struct error *error)
{
    PGresult *rows = store_wait(store, STORE_HOME, SQL_IMPORT_NOW, NULL, error);
    if (rows == NULL)
        return false;
    *unix_ms = lio_pg_next_int(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}

bool import_invalidate_timelines(struct store *store, struct error *error)
{
    int64_t epoch;
    randombytes_buf(&epoch, sizeof epoch);
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, epoch);
    return store_execute(store, STORE_HOME, SQL_IMPORT_DRAW_EPOCH, &params, error);
}

void import_analyze(struct store *store, int node, done_fn *done, void *context)
{
    static const struct statement analyze = {SQL_IMPORT_ANALYZE, STORE_WRITE, NULL};
    store_call(store, node, &analyze, NULL, NULL, done, context);
}

/* Follows. ------------------------------------------------------------------------------------- */

static bool is_owners_last(struct import_relations batch, size_t i)
{
    return i + 1 == batch.count || batch.items[i + 1].owner.number != batch.items[i].owner.number;
}

static void add_owners(struct lio_pg_params *params, struct import_relations batch)
{
    struct lio_pg_bytes *numbers = lio_pg_add_int_array(params);
    struct lio_pg_bytes *names = lio_pg_add_text_array(params);
    for (size_t i = 0; i < batch.count; i++) {
        if (is_owners_last(batch, i)) {
            lio_pg_push_int(numbers, batch.items[i].owner.number);
            lio_pg_push_text(names, batch.items[i].owner.name);
        }
    }
}

const struct error *import_follow_limit(struct error *error, const char *name, int64_t limit)
{
    return error_format(error, STATUS_FOLLOW_LIMIT,
                        "the user \"%s\" would follow more than %jd accounts; raise "
                        "limits.follows, or take some of their lines out",
                        name, (intmax_t)limit);
}

struct check {
    int64_t limit;
    done_fn *done;
    void *context;
};

static void on_checked(void *context, const PGresult *rows, const struct error *error)
{
    struct check check = *(struct check *)context;
    free(context);
    struct error refusal;
    if (error == NULL && PQntuples(rows) > 0) {
        struct lio_pg_row row = {rows, 0, 0};
        const char *name = lio_pg_next_text(&row);
        error = lio_pg_next_bool(&row) ? user_collision(&refusal, name)
                                       : import_follow_limit(&refusal, name, check.limit);
    }
    check.done(check.context, error);
}

void import_check_relations(struct store *store, struct import_relations batch, int64_t limit,
                            done_fn *done, void *context)
{
    struct lio_pg_params params = {0};
    add_owners(&params, batch);
    struct lio_pg_bytes *firsts = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *lasts = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *others = lio_pg_add_int_array(&params);
    int64_t pushed = 0;
    for (size_t i = 0; i < batch.count; i++) {
        if (i == 0 || is_owners_last(batch, i - 1))
            lio_pg_push_int(firsts, pushed + 1);
        if (batch.items[i].following != 0) {
            lio_pg_push_int(others, batch.items[i].other);
            pushed++;
        }
        if (is_owners_last(batch, i))
            lio_pg_push_int(lasts, pushed);
    }
    lio_pg_add_int(&params, limit);

    struct check *check = mem_new(sizeof *check);
    *check = (struct check){limit, done, context};
    store_query(store, batch.node, STORE_WRITE, SQL_IMPORT_CHECK_USERS, &params, on_checked, check);
}

static void read_added(struct lio_pg_row *row, void *added)
{
    *(int64_t *)added += lio_pg_next_int(row);
}

void import_add_relations(struct store *store, struct import_relations batch, int64_t *added,
                          done_fn *done, void *context)
{
    static const struct statement add = {SQL_IMPORT_RELATIONS, STORE_WRITE, read_added};
    struct lio_pg_params params = {0};
    add_owners(&params, batch);
    struct lio_pg_bytes *owners = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *others = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *followings = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *followeds = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < batch.count; i++) {
        lio_pg_push_int(owners, batch.items[i].owner.number);
        lio_pg_push_int(others, batch.items[i].other);
        lio_pg_push_int(followings, batch.items[i].following);
        lio_pg_push_int(followeds, batch.items[i].followed);
    }
    store_call(store, batch.node, &add, &params, added, done, context);
}

/* Posts. --------------------------------------------------------------------------------------- */

static bool needs_key(const struct store *store, int node, const struct import_post *post)
{
    return post->state == IMPORT_UNKNOWN && store_node_of_user(store, post->author.number) == node;
}

static void add_keys(struct lio_pg_params *params, const struct store *store, int node,
                     const struct import_posts *posts)
{
    struct lio_pg_bytes *ordinals = lio_pg_add_int_array(params);
    struct lio_pg_bytes *authors = lio_pg_add_int_array(params);
    struct lio_pg_bytes *names = lio_pg_add_text_array(params);
    struct lio_pg_bytes *keys = lio_pg_add_text_array(params);
    for (size_t i = 0; i < posts->count; i++) {
        const struct import_post *post = &posts->items[i];
        if (!needs_key(store, node, post))
            continue;
        lio_pg_push_int(ordinals, (int64_t)i);
        lio_pg_push_int(authors, post->author.number);
        lio_pg_push_text(names, post->author.name);
        lio_pg_push_text(keys, post->key);
    }
}

static void read_key(struct lio_pg_row *row, void *result)
{
    struct import_posts *posts = result;
    struct import_post *post = &posts->items[lio_pg_next_int(row)];
    enum import_state state = (enum import_state)lio_pg_next_int(row);
    int64_t id = lio_pg_next_int(row);
    post->state = state == IMPORT_KNOWN && id == post->id ? IMPORT_ADDED : state;
    post->id = id;
}

void import_find_keys(struct store *store, int node, struct import_posts *posts, done_fn *done,
                      void *context)
{
    static const struct statement find = {SQL_IMPORT_FIND_KEYS, STORE_WRITE, read_key};
    struct lio_pg_params params = {0};
    add_keys(&params, store, node, posts);
    store_call(store, node, &find, &params, posts, done, context);
}

static void read_offset(struct lio_pg_row *row, void *result)
{
    struct import_posts *posts = result;
    struct import_post *post = &posts->items[lio_pg_next_int(row)];
    int64_t unix_ms = lio_pg_next_int(row);
    post->id = id_for_import(unix_ms, lio_pg_next_int(row));
}

void import_reserve_ids(struct store *store, int node, struct import_posts *posts, done_fn *done,
                        void *context)
{
    static const struct statement reserve = {SQL_IMPORT_RESERVE_OFFSETS, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *times = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *ordinals = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < posts->count; i++) {
        struct import_post *post = &posts->items[i];
        if (post->state != IMPORT_UNKNOWN || post->given_id == 0)
            continue;
        post->id = post->given_id;
        if (id_is_imported(post->id)) {
            lio_pg_push_int(times, id_time_ms(post->id));
            lio_pg_push_int(ordinals, id_import_offset(post->id));
        }
    }
    store_call(store, node, &reserve, &params, NULL, done, context);
}

void import_take_ids(struct store *store, int node, struct import_posts *posts, done_fn *done,
                     void *context)
{
    static const struct statement take = {SQL_IMPORT_TAKE_OFFSETS, STORE_WRITE, read_offset};
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *ordinals = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *times = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < posts->count; i++) {
        if (posts->items[i].state == IMPORT_UNKNOWN && posts->items[i].given_id == 0) {
            lio_pg_push_int(ordinals, (int64_t)i);
            lio_pg_push_int(times, posts->items[i].placed_ms);
        }
    }
    lio_pg_add_int(&params, ID_IMPORT_OFFSETS);
    store_call(store, node, &take, &params, posts, done, context);
}

void import_add_keys(struct store *store, int node, struct import_posts *posts, done_fn *done,
                     void *context)
{
    static const struct statement add = {SQL_IMPORT_KEYS, STORE_WRITE, read_key};
    struct lio_pg_params params = {0};
    add_keys(&params, store, node, posts);
    struct lio_pg_bytes *ids = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < posts->count; i++)
        if (needs_key(store, node, &posts->items[i]))
            lio_pg_push_int(ids, posts->items[i].id);
    store_call(store, node, &add, &params, posts, done, context);
}

/* An earlier import may have ended between its steps. A live post is the relay's to finish. */
static bool is_ours(const struct import_post *post)
{
    return (post->state == IMPORT_ADDED || post->state == IMPORT_KNOWN) &&
           (id_is_imported(post->id) || post->id == post->given_id);
}

void import_add_links(struct store *store, int node, struct import_posts *posts, done_fn *done,
                      void *context)
{
    static const struct statement add = {SQL_IMPORT_LINKS, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *authors = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *ids = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *reply_tos = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *repost_ofs = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *plains = lio_pg_add_int_array(&params);
    for (const struct import_post *post = posts->items; post < posts->items + posts->count;
         post++) {
        if (!is_ours(post) || store_node_of_user(store, post->author.number) != node ||
            (post->content.reply_to == 0 && post->content.repost_of == 0))
            continue;
        lio_pg_push_int(authors, post->author.number);
        lio_pg_push_int(ids, post->id);
        lio_pg_push_int(reply_tos, post->content.reply_to);
        lio_pg_push_int(repost_ofs, post->content.repost_of);
        lio_pg_push_int(plains, content_is_plain_repost(&post->content));
    }
    store_call(store, node, &add, &params, NULL, done, context);
}

static int64_t body_flags(const struct import_post *post)
{
    return (post->hidden ? IMPORT_BODY_HIDDEN : 0) |

           (post->restores ? IMPORT_BODY_RESTORED : 0);
}

void import_add_bodies(struct store *store, int node, struct import_posts *posts, done_fn *done,
                       void *context)
{
    static const struct statement add = {SQL_IMPORT_BODIES, STORE_WRITE, NULL};
    enum {
        NUMBERS = 8,
        TEXTS = 4
    };
    struct lio_pg_params params = {0};
    for (int i = 0; i < NUMBERS + TEXTS; i++)
        (i < NUMBERS ? lio_pg_add_int_array : lio_pg_add_text_array)(&params);
    for (const struct import_post *post = posts->items; post < posts->items + posts->count;
         post++) {
        const struct content *content = &post->content;
        if (!is_ours(post) || store_node_of_post(store, post->id) != node)
            continue;
        const int64_t numbers[NUMBERS] = {
            shard_of_post(post->id), post->id,          post->author.number, post->created_ms,
            post->edited_ms,         content->reply_to, content->repost_of,  body_flags(post)};
        const char *const texts[TEXTS] = {post->author.name, content->key, content->text,
                                          content->data};
        for (int i = 0; i < NUMBERS; i++)
            lio_pg_push_int(&params.values[i], numbers[i]);
        for (int i = 0; i < TEXTS; i++)
            lio_pg_push_text(&params.values[NUMBERS + i], texts[i]);
    }
    store_call(store, node, &add, &params, NULL, done, context);
}

void import_add_deleted_key(struct store *store, int64_t author, const char *key,
                            enum write_outcome *outcome, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_IMPORT_DELETED_KEYS, STORE_WRITE, outcome_read}, 1, 1, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){{author}, {key}}, outcome,
                        done, context);
}
