#include "store/admin/reference_feed.h"

#include <stdlib.h>

#include "base/clock.h"
#include "feed/phrase.h"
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

struct reader {
    struct store *store;
    int64_t user;
    enum feed_kind kind;
    struct numbers authors; /* these two are what the feed draws on */
    struct numbers sources;
    struct numbers joined; /* the reader's topics and groups */
    struct buf muted_words;
};

/* How the reader stands to one user, or group. */
struct stance {
    bool is_inactive;
    bool is_private;
    bool is_shunned;  /* muted, blocked or blocking */
    bool is_followed; /* or is the reader */
};

static bool read_stance(const struct reader *reader, int64_t user, struct stance *stance,
                        struct error *error)
{
    struct store *store = reader->store;
    bool inactive_private[2];
    bool shunned_followed[2];
    if (user == 0)
        return true;
    if (!take_flags(ask_about(store, user, SQL_REFERENCE_ACCOUNT_STATUS, error),
                    inactive_private) ||
        !take_flags(ask_with_two(store, store_node_of_user(store, reader->user),
                                 SQL_REFERENCE_RELATION, reader->user, user, error),
                    shunned_followed))
        return false;
    *stance = (struct stance){inactive_private[0], inactive_private[1], shunned_followed[0],
                              shunned_followed[1] || user == reader->user};
    return true;
}

/* A post, with the first of its thread. */
struct facts {
    struct post post;
    struct post root;
    struct traits traits;
    struct traits root_traits;
    struct stance author;
    struct stance parent_author;
    struct stance root_author;
    struct stance group;
};

static bool read_facts(const struct reader *reader, int64_t id, struct facts *facts,
                       struct error *error)
{
    struct store *store = reader->store;
    struct post *post = &facts->post;
    bool read = WAIT_FOR(store_loop(store), error, bodies_load, store, id, post) &&
                (!post_needs_links(post) ||
                 WAIT_FOR(store_loop(store), error, threads_find_links, store, post)) &&
                (post->thread.root == 0 || WAIT_FOR(store_loop(store), error, bodies_load, store,
                                                    post->thread.root, &facts->root));
    traits_decode(&facts->traits, post->content.traits);
    traits_decode(&facts->root_traits, facts->root.content.traits);
    return read && read_stance(reader, post->author, &facts->author, error) &&
           read_stance(reader, post->thread.parent_author, &facts->parent_author, error) &&
           read_stance(reader, post->thread.root_author, &facts->root_author, error) &&
           read_stance(reader, facts->traits.group, &facts->group, error);
}

static bool admits(const struct reader *reader, int64_t author, const struct stance *stance,
                   const struct traits *traits)
{
    if (stance->is_private && !stance->is_followed)
        return false;
    return traits->audience == AUDIENCE_PUBLIC || author == reader->user ||
           traits_mention(traits, reader->user) ||
           (traits->audience == AUDIENCE_FOLLOWERS && stance->is_followed);
}

static bool has_words(const struct reader *reader, const char *text)
{
    char *folded = phrase_fold(text != NULL ? text : "");
    bool has_any = phrases_occur(reader->muted_words.data, folded);
    free(folded);
    return has_any;
}

static bool is_muted_by_words(const struct reader *reader, const struct content *content)
{
    json_t *shown = traits_shown(content->traits);
    const json_t *lists[] = {json_object_get(shown, "topics"),
                             json_object_get(json_object_get(shown, "poll"), "options")};
    bool is_muted = has_words(reader, content->text);
    for (size_t n = 0; n < 2; n++)
        for (size_t i = 0; i < json_array_size(lists[n]); i++)
            is_muted =
                is_muted || has_words(reader, json_string_value(json_array_get(lists[n], i)));
    json_decref(shown);
    return is_muted;
}

/* These two state the rules a second time on purpose, since they are what the API is compared with.
 */
static bool may_see(const struct reader *reader, const struct facts *facts)
{
    const struct post *post = &facts->post;
    const struct traits *traits = &facts->traits;
    if (post_is_deleted(post) || post->hidden || facts->author.is_inactive ||
        facts->author.is_shunned || facts->group.is_inactive ||
        (traits->expires_ms != 0 && traits->expires_ms <= clock_wall_ms()))
        return false;
    if (post->author == reader->user)
        return true;
    if (facts->parent_author.is_shunned || (traits->is_comment && traits->is_detached) ||
        (traits->has_restricted_thread && (post->thread.root_author == 0 || post->thread.is_cut)) ||
        (reader->muted_words.size > 0 && is_muted_by_words(reader, &post->content)))
        return false;
    if (traits->group != 0)
        return !facts->group.is_private || numbers_contain(&reader->joined, traits->group);
    return admits(reader, post->thread.root_author, &facts->root_author, &facts->root_traits) &&
           (traits->is_comment ||
            (admits(reader, post->author, &facts->author, traits) &&
             (!facts->parent_author.is_private || facts->parent_author.is_followed)));
}

/* For a post that an index has listed for the reader. A stranger's must be public. */
static bool belongs(const struct reader *reader, const struct facts *facts)
{
    return facts->traits.group != 0 || numbers_contain(&reader->authors, facts->post.author) ||
           (!facts->author.is_private && !facts->root_author.is_private &&
            facts->traits.audience == AUDIENCE_PUBLIC &&
            facts->root_traits.audience == AUDIENCE_PUBLIC);
}

static bool check_post(const struct reader *reader, int64_t id, bool is_original, bool *shows,
                       struct error *error)
{
    struct facts facts = {0};
    bool read = read_facts(reader, id, &facts, error);
    *shows = may_see(reader, &facts) && (is_original || belongs(reader, &facts));
    if (read && *shows && !is_original && content_is_plain_repost(&facts.post.content))
        read = check_post(reader, facts.post.content.repost_of, true, shows, error);
    post_fini(&facts.post);
    post_fini(&facts.root);
    return read;
}

/* Adds those of the posts on one server that the reader may not see to `barred`. */
static bool find_barred(const struct reader *reader, int node, const struct numbers *posts,
                        struct numbers *barred, struct error *error)
{
    struct store *store = reader->store;
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *shards = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *ids = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < posts->count; i++) {
        if (store_node_of_post(store, posts->items[i]) == node) {
            lio_pg_push_int(shards, shard_of_post(posts->items[i]));
            lio_pg_push_int(ids, posts->items[i]);
        }
    }
    lio_pg_add_bool(&params, reader->muted_words.size > 0 || reader->kind != FEED_HOME);
    PGresult *rows = store_wait_by_map(store, node, SQL_REFERENCE_SPECIAL_POSTS, &params, error);
    bool read = rows != NULL;
    for (int i = 0; read && i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        int64_t id = lio_pg_next_int(&row);
        bool shows;
        read = check_post(reader, id, false, &shows, error);
        if (!shows)
            numbers_insert(barred, id);
    }
    PQclear(rows);
    return read;
}

/* The newest `depth` posts up to `highest` of the reader's sources and active authors, sorted. */
static bool read_newest(const struct reader *reader, int64_t highest, int64_t depth,
                        struct numbers *ids, struct error *error)
{
    struct store *store = reader->store;
    const struct numbers *authors = &reader->authors;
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
        if (read && reader->kind == FEED_PUBLIC)
            read = take_numbers(
                ask_with_two(store, node, SQL_REFERENCE_PUBLIC_POSTS, highest, depth, error), ids);
        if (!read || reader->sources.count == 0)
            continue;
        rows_add_numbers(&params, &reader->sources);
        lio_pg_add_int(&params, highest);
        lio_pg_add_int(&params, depth);
        read = take_numbers(
            store_wait_by_map(store, node, SQL_REFERENCE_SOURCE_POSTS, &params, error), ids);
    }
    numbers_sort(ids);
    if (ids->count > (size_t)depth)
        numbers_drop_first(ids, ids->count - (size_t)depth);
    return read;
}

static bool read_sources(struct reader *reader, int64_t number, struct error *error)
{
    struct store *store = reader->store;
    if (reader->kind == FEED_TOPIC || reader->kind == FEED_GROUP)
        numbers_add(&reader->sources, number);
    if (reader->kind == FEED_LIST)
        return take_numbers(ask_with_two(store, store_node_of_user(store, reader->user),
                                         SQL_REFERENCE_MEMBERS, reader->user, number, error),
                            &reader->authors);
    return reader->kind != FEED_HOME ||
           (take_numbers(ask_about(store, reader->user, SQL_REFERENCE_AUTHORS, error),
                         &reader->authors) &&
            take_numbers(ask_about(store, reader->user, SQL_REFERENCE_SOURCES, error),
                         &reader->sources));
}

static bool read_reader(struct reader *reader, int64_t number, struct error *error)
{
    struct store *store = reader->store;
    if (!read_sources(reader, number, error) ||
        !take_numbers(ask_about(store, reader->user, SQL_REFERENCE_SOURCES, error),
                      &reader->joined))
        return false;
    numbers_sort(&reader->joined);
    numbers_sort(&reader->authors);
    numbers_sort(&reader->sources);
    PGresult *rows = ask_about(store, reader->user, SQL_REFERENCE_MUTED_WORDS, error);
    for (int i = 0; i < PQntuples(rows); i++) {
        char *words = phrase_fold(lio_pg_next_text(&(struct lio_pg_row){rows, i, 0}));
        buf_printf(&reader->muted_words, "%s\n", words);
        free(words);
    }
    bool read = rows != NULL;
    PQclear(rows);
    return read;
}

bool reference_read_feed(struct store *store, const struct reference_feed *feed, int64_t highest,
                         int64_t depth, struct numbers *ids, struct error *error)
{
    struct reader reader = {store, feed->reader, .kind = feed->kind};
    bool read = read_reader(&reader, feed->number, error);
    for (bool more = true; read && more && ids->count < (size_t)depth;) {
        struct numbers posts = {0};
        struct numbers barred = {0};
        read = read_newest(&reader, highest, depth, &posts, error);
        STORE_FOREACH_NODE (node, store)
            read = read && find_barred(&reader, node, &posts, &barred, error);
        for (size_t i = posts.count; i-- > 0 && ids->count < (size_t)depth;)
            if (!numbers_contain(&barred, posts.items[i]))
                numbers_add(ids, posts.items[i]);
        more = posts.count == (size_t)depth;
        highest = more ? posts.items[0] - 1 : 0;
        numbers_fini(&posts);
        numbers_fini(&barred);
    }
    numbers_fini(&reader.authors);
    numbers_fini(&reader.sources);
    numbers_fini(&reader.joined);
    buf_fini(&reader.muted_words);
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
