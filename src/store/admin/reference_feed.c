#include "store/admin/reference_feed.h"

#include "reference_feed.sql.h"
#include "store/admin/wait.h"
#include "store/data/bodies.h"
#include "store/data/threads.h"
#include "store/pg/rows.h"

static PGresult *ask_about(struct store *store, int64_t user, const char *sql, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    return store_wait_by_map(store, store_node_of_user(store, user), sql, &params, error);
}

/* Adds the number in each row, and frees the rows. False if there are none because of a failure. */
static bool take_numbers(PGresult *rows, struct numbers *numbers)
{
    if (rows == NULL)
        return false;
    for (int i = 0; i < PQntuples(rows); i++)
        numbers_add(numbers, lio_pg_next_int(&(struct lio_pg_row){rows, i, 0}));
    PQclear(rows);
    return true;
}

bool reference_read_name(struct store *store, struct user *user, struct error *error)
{
    PGresult *rows = ask_about(store, user->number, SQL_REFERENCE_NAME, error);
    if (rows == NULL)
        return false;
    user->name[0] = '\0';
    if (PQntuples(rows) > 0)
        rows_next_name(&(struct lio_pg_row){rows, 0, 0}, user->name);
    PQclear(rows);
    return true;
}

/* Reads the two flags of a row, which are false if there is none, and frees the rows. */
static bool take_flags(PGresult *rows, bool flags[2])
{
    struct lio_pg_row row = {rows, 0, 0};
    for (int i = 0; i < 2; i++)
        flags[i] = PQntuples(rows) > 0 && lio_pg_next_bool(&row);
    bool read = rows != NULL;
    PQclear(rows);
    return read;
}

static PGresult *ask_with_two(struct store *store, int node, const char *sql, int64_t first,
                              int64_t second, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, first);
    lio_pg_add_int(&params, second);
    return store_wait_by_map(store, node, sql, &params, error);
}

/* How the reader stands to one user. */
struct stance {
    bool is_inactive;
    bool is_closed;  /* private, and not followed */
    bool is_shunned; /* muted, blocked or blocking */
};

static bool read_stance(struct store *store, int64_t reader, int64_t user, struct stance *stance,
                        struct error *error)
{
    bool inactive_private[2];
    bool shunned_followed[2];
    if (!take_flags(ask_about(store, user, SQL_REFERENCE_ACCOUNT_STATUS, error),
                    inactive_private) ||
        !take_flags(ask_with_two(store, store_node_of_user(store, reader), SQL_REFERENCE_RELATION,
                                 reader, user, error),
                    shunned_followed))
        return false;
    *stance = (struct stance){inactive_private[0],
                              inactive_private[1] && !shunned_followed[1] && user != reader,
                              shunned_followed[0]};
    return true;
}

/* It states the rules a second time on purpose, since it is what the API is compared with. */
static bool check_post(struct store *store, int64_t reader, int64_t id, bool with_original,
                       bool *shows, struct error *error)
{
    struct post post = {0};
    struct stance author = {0};
    struct stance parent = {0};
    struct stance root = {0};
    bool read = WAIT_FOR(store_loop(store), error, bodies_load, store, id, &post) &&
                (!post_needs_links(&post) ||
                 WAIT_FOR(store_loop(store), error, threads_find_links, store, &post)) &&
                read_stance(store, reader, post.author, &author, error);
    if (read && post.thread.root_author != 0 && post.author != reader)
        read = read_stance(store, reader, post.thread.parent_author, &parent, error) &&
               read_stance(store, reader, post.thread.root_author, &root, error);
    *shows = !post_is_deleted(&post) && !post.hidden && !author.is_inactive && !author.is_closed &&
             !author.is_shunned && !parent.is_closed && !parent.is_shunned && !root.is_closed;
    if (read && *shows && with_original && content_is_plain_repost(&post.content))
        read = check_post(store, reader, post.content.repost_of, false, shows, error);
    post_fini(&post);
    return read;
}

/* Adds those of the posts on one server that the reader may not see to `barred`. */
static bool find_barred(struct store *store, int node, int64_t reader, const struct numbers *posts,
                        struct numbers *barred, struct error *error)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *shards = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *ids = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < posts->count; i++) {
        if (store_node_of_post(store, posts->items[i]) == node) {
            lio_pg_push_int(shards, shard_of_post(posts->items[i]));
            lio_pg_push_int(ids, posts->items[i]);
        }
    }
    PGresult *rows = store_wait_by_map(store, node, SQL_REFERENCE_SPECIAL_POSTS, &params, error);
    bool read = rows != NULL;
    for (int i = 0; read && i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        int64_t id = lio_pg_next_int(&row);
        bool shows;
        read = check_post(store, reader, id, true, &shows, error);
        if (!shows)
            numbers_insert(barred, id);
    }
    PQclear(rows);
    return read;
}

/* The newest `depth` posts up to `highest` of those authors who are active, sorted. */
static bool read_newest(struct store *store, const struct numbers *authors, int64_t highest,
                        int64_t depth, struct numbers *ids, struct error *error)
{
    bool read = true;
    STORE_FOREACH_NODE (node, store) {
        if (!read)
            break;
        struct lio_pg_params params = {0};
        struct lio_pg_bytes *local_authors = lio_pg_add_int_array(&params);
        for (size_t i = 0; i < authors->count; i++)
            if (store_node_of_user(store, authors->items[i]) == node)
                lio_pg_push_int(local_authors, authors->items[i]);
        lio_pg_add_int(&params, highest);
        lio_pg_add_int(&params, depth);
        read =
            take_numbers(store_wait_by_map(store, node, SQL_REFERENCE_POSTS, &params, error), ids);
    }
    numbers_sort(ids);
    if (ids->count > (size_t)depth)
        numbers_drop_first(ids, ids->count - (size_t)depth);
    return read;
}

bool reference_read_feed(struct store *store, int64_t reader, int64_t highest, int64_t depth,
                         struct numbers *ids, struct error *error)
{
    struct numbers authors = {0};
    bool read = take_numbers(ask_about(store, reader, SQL_REFERENCE_AUTHORS, error), &authors);
    for (bool more = true; read && more && ids->count < (size_t)depth;) {
        struct numbers posts = {0};
        struct numbers barred = {0};
        read = read_newest(store, &authors, highest, depth, &posts, error);
        STORE_FOREACH_NODE (node, store)
            read = read && find_barred(store, node, reader, &posts, &barred, error);
        for (size_t i = posts.count; i-- > 0 && ids->count < (size_t)depth;)
            if (!numbers_contain(&barred, posts.items[i]))
                numbers_add(ids, posts.items[i]);
        more = posts.count == (size_t)depth;
        highest = more ? posts.items[0] - 1 : 0;
        numbers_fini(&posts);
        numbers_fini(&barred);
    }
    numbers_fini(&authors);
    numbers_sort(ids);
    return read;
}

bool reference_read_last_change(struct store *store, int64_t reader, int64_t *id,
                                struct error *error)
{
    PGresult *rows = ask_about(store, reader, SQL_REFERENCE_LAST_CHANGE, error);
    if (rows == NULL)
        return false;
    *id = lio_pg_next_int(&(struct lio_pg_row){rows, 0, 0});
    PQclear(rows);
    return true;
}
