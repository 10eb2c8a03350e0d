/*
 * A post may refer to a later one, so there are two passes. The first finds out which posts are
 * new, and gives each its id. The second resolves the links, compares each known post with the
 * stored one, and stages what is to be written.
 */
#include "feedctl/import/posts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/id.h"
#include "feed/shard.h"
#include "feedctl/import/links.h"
#include "feedctl/import/record.h"
#include "store/admin/import.h"
#include "store/data/bodies.h"
#include "store/data/users.h"

#define CLASH_ADVICE \
    "If they come from two tables, give the keys of each a prefix, as in post-7 and comment-7"

enum newness {
    POST_KNOWN,
    POST_NEW,
    POST_RESTORED, /* new, under an id from before its author was erased */
    POST_SKIPPED,
};

struct line_of_post {
    int64_t serial;
    int64_t line;
    struct record record;
    char *key; /* the app's, or one that stands in for it */
    int64_t id;
    enum newness newness;
    struct key_holder holder;
    struct profile author;
    struct post stored;
};

struct pass {
    struct importer *importer;
    struct import_counts *counts;
    struct line_of_post *posts;
    size_t count;
    struct numbers unknown_ids; /* that their links name */
};

/* Reads the columns that both passes have, and returns the row at the others. */
static struct lio_pg_row take_line(struct pass *pass, const PGresult *rows)
{
    struct lio_pg_row row = {rows, (int)pass->count, 0};
    struct line_of_post *post = &pass->posts[pass->count++];
    *post = (struct line_of_post){.serial = lio_pg_next_int(&row)};
    post->line = lio_pg_next_int(&row);
    record_restore(&post->record, lio_pg_next_text(&row), pass->importer->ops->cluster.hash_key);
    return row;
}

static bool end_page(struct pass *pass, const char *doing, bool going)
{
    terminal_progress("%s: line %jd", doing, (intmax_t)pass->posts[0].line);
    numbers_fini(&pass->unknown_ids);
    while (pass->count > 0) {
        struct line_of_post *post = &pass->posts[--pass->count];
        record_fini(&post->record);
        post_fini(&post->stored);
        free(post->key);
    }
    return going;
}

static bool reject(struct pass *pass, struct line_of_post *post, const struct error *cause,
                   struct error *error)
{
    post->newness = POST_SKIPPED;
    pass->counts->lines--;
    return importer_bad_line(pass->importer, post->line, cause, error);
}

/* The first pass. ------------------------------------------------------------------------------ */

static bool take_repeat(struct pass *pass, struct line_of_post *post, struct lio_pg_row *row,
                        struct error *error)
{
    int64_t earlier = lio_pg_next_int(row);
    intmax_t first_line = lio_pg_next_int(row);
    const char *same = post->record.draft.content.key != NULL ? "key" : "id";
    post->key = record_stored_key(&post->record, earlier);
    if (earlier == 0 || (post->record.draft.content.key == NULL && post->record.id == 0))
        return true;
    if (lio_pg_next_bool(row))
        return reject(pass, post,
                      ERROR(STATUS_CONFLICT,
                            "line %jd is another post with the same author and %s. " CLASH_ADVICE,
                            first_line, same),
                      error);
    post->newness = POST_SKIPPED;
    pass->counts->repeated++;
    terminal_line(stderr, "line %jd: skipped: line %jd has the same author and %s",
                  (intmax_t)post->line, first_line, same);
    return true;
}

static bool load_holders(struct pass *pass, struct error *error)
{
    struct ops *ops = pass->importer->ops;
    struct calls calls;
    calls_init(&calls);
    for (struct line_of_post *post = pass->posts; post < pass->posts + pass->count; post++) {
        int64_t author = post->record.user.number;
        import_find_key(ops->store, author, post->key, &post->holder, join_done,
                        join_add(&calls.join));
        users_load_profile(ops->store, author, &post->author, join_done, join_add(&calls.join));
        if (post->record.id != 0)
            bodies_load(ops->store, post->record.id, &post->stored, join_done,
                        join_add(&calls.join));
    }
    return calls_wait(ops->loop, &calls, error);
}

/* A post that is stored under its given id has no need of a key, unless an erasure took it away. */
static bool judge_newness(struct pass *pass, struct line_of_post *post, struct error *error)
{
    const struct record *record = &post->record;
    if (user_check_stored_name(&record->user, post->author.name, error) != NULL)
        return false;
    if (!post->holder.is_known && post->stored.id != 0 &&
        post->stored.author != record->user.number)
        return reject(pass, post,
                      ERROR(STATUS_CONFLICT,
                            "the id %jd is another author's post here; take the id out",
                            (intmax_t)record->id),
                      error);
    pass->counts->undated += record->created_ms == 0;
    pass->counts->future += record->created_ms > pass->importer->now_ms;
    post->id = post->holder.is_known ? post->holder.post : record->id;
    if (user_state_is_erased(post->author.account_status.state))
        post->newness = POST_SKIPPED;
    else if (post->holder.is_known)
        post->newness = post->holder.is_live ? POST_KNOWN : POST_SKIPPED;
    else if (post->stored.id == 0)
        post->newness = POST_NEW;
    else if (post_is_deleted(&post->stored))
        post->newness = record->id < post->author.erased_at ? POST_RESTORED : POST_SKIPPED;
    pass->counts->deleted += post->newness == POST_SKIPPED;
    return true;
}

/* A dry run makes do with the numbers of the rows. */
static bool stage_ids(struct pass *pass, struct error *error)
{
    struct importer *importer = pass->importer;
    struct numbers given = {0};
    struct numbers ids = {0};
    for (struct line_of_post *post = pass->posts; post < pass->posts + pass->count; post++) {
        int64_t created_ms = post->record.created_ms;
        if (post->newness == POST_NEW && post->id == 0)
            numbers_add(&ids, importer->is_dry_run ? post->serial + 1
                              : created_ms != 0    ? MIN(created_ms, importer->now_ms)
                                                   : importer->now_ms);
        else if (post->newness == POST_NEW)
            numbers_add(&given, post->id);
    }
    bool going =
        (importer->is_dry_run || import_take_ids(importer->ops->store, &given, &ids, error)) &&
        staging_begin(&importer->staging, STAGING_IDS, error);
    const int64_t *next = ids.items;
    for (size_t i = 0; going && i < pass->count; i++) {
        const struct line_of_post *post = &pass->posts[i];
        const struct post_name *original = &post->record.draft.repost_of;
        int64_t id = post->newness == POST_NEW && post->id == 0 ? *next++ : post->id;
        const int64_t numbers[] = {post->serial, post->record.user.number, id, post->newness,
                                   original->id, original->author.number};
        const char *texts[] = {post->key,
                               record_is_plain_repost(&post->record) ? original->key : NULL};
        going =
            post->newness == POST_SKIPPED || STAGING_ADD(&importer->staging, numbers, texts, error);
    }
    numbers_fini(&given);
    numbers_fini(&ids);
    return going && staging_end(&importer->staging, error);
}

static bool identify_page(void *context, const PGresult *rows, struct error *error)
{
    struct pass *pass = context;
    bool going = true;
    for (int i = 0; going && i < PQntuples(rows); i++) {
        struct lio_pg_row row = take_line(pass, rows);
        going = take_repeat(pass, &pass->posts[i], &row, error);
    }
    going = going && load_holders(pass, error);
    for (size_t i = 0; going && i < pass->count; i++)
        going =
            pass->posts[i].newness == POST_SKIPPED || judge_newness(pass, &pass->posts[i], error);
    return end_page(pass, "checking", going && stage_ids(pass, error));
}

/* The second pass. ----------------------------------------------------------------------------- */

static bool load_links_and_stored(struct pass *pass, struct error *error)
{
    struct ops *ops = pass->importer->ops;
    struct post_name *names[2 * STAGING_PAGE];
    struct calls calls;
    calls_init(&calls);
    for (size_t i = 0; i < pass->count; i++) {
        struct line_of_post *post = &pass->posts[i];
        names[2 * i] = &post->record.draft.reply_to;
        names[2 * i + 1] = &post->record.draft.repost_of;
        if (post->newness == POST_KNOWN)
            bodies_load(ops->store, post->id, &post->stored, join_done, join_add(&calls.join));
    }
    return calls_wait(ops->loop, &calls, error) &&
           links_resolve(pass->importer, names, 2 * pass->count, &pass->unknown_ids, error);
}

/* A key that names no post now may have named the stored link when that was made. */
static bool is_same_link(const struct post_name *name, int64_t stored)
{
    return name->id != 0 ? name->id == stored : post_name_is_given(name) == (stored != 0);
}

static bool are_equal(const char *a, const char *b, const char *missing)
{
    return strcmp(a != NULL ? a : missing, b != NULL ? b : missing) == 0;
}

/* A post that came through the API is dated by its arrival, and an edit has replaced its text. */
static bool is_same_post(const struct record *record, const struct post *stored)
{
    const struct content *given = &record->draft.content;
    bool is_same_time = record->created_ms == stored->created_ms;
    if (record_is_plain_repost(record) || stored->edited_ms != 0)
        return is_same_time &&
               record_is_plain_repost(record) == content_is_plain_repost(&stored->content);
    return are_equal(given->text, stored->content.text, "") &&
           are_equal(given->data, stored->content.data, "{}") &&
           (is_same_time || record->created_ms == 0 || !id_is_imported(stored->id));
}

/* An earlier import may have lacked the post that this one links to, or have ended halfway. */
static bool judge_known(struct pass *pass, struct line_of_post *post, struct error *error)
{
    const struct draft *draft = &post->record.draft;
    const struct content *stored = &post->stored.content;
    bool has_same_links = is_same_link(&draft->reply_to, stored->reply_to) &&
                          is_same_link(&draft->repost_of, stored->repost_of);
    if (!post_is_deleted(&post->stored) && !has_same_links &&
        !is_same_post(&post->record, &post->stored))
        return reject(
            pass, post,
            ERROR(STATUS_CONFLICT,
                  "the key \"%.100s\" is that of another post by this author. " CLASH_ADVICE,
                  post->key),
            error);
    bool gains_links = (stored->reply_to == 0 || stored->reply_to == ID_MISSING_POST) &&
                       stored->repost_of == 0 &&
                       (draft->reply_to.id != 0 || draft->repost_of.id != 0);
    pass->counts->known++;
    if (!id_is_imported(post->id) || (post->stored.id != 0 && !gains_links))
        post->newness = POST_SKIPPED;
    return true;
}

static bool judge_links(struct pass *pass, struct line_of_post *post, struct error *error)
{
    const struct draft *draft = &post->record.draft;
    if (draft->reply_to.id == post->id || draft->repost_of.id == post->id)
        return reject(pass, post,
                      ERROR(STATUS_CONFLICT,
                            "it has the same key as the post that it refers to. " CLASH_ADVICE),
                      error);
    /* Only an export, whose posts have ids, may name one that a later import will bring. */
    bool lacks_parent = numbers_contain(&pass->unknown_ids, draft->reply_to.id);
    struct error cause;
    if (post->record.id == 0 &&
        (lacks_parent || numbers_contain(&pass->unknown_ids, draft->repost_of.id)))
        return record_refuse_id(lacks_parent ? "reply_to" : "repost_of", &cause) ||
               reject(pass, post, &cause, error);
    if (post->newness == POST_KNOWN)
        return judge_known(pass, post, error);
    bool lacks_original = post_name_is_given(&draft->repost_of) && draft->repost_of.id == 0;
    if (lacks_original || (post_name_is_given(&draft->reply_to) && draft->reply_to.id == 0)) {
        if (record_is_plain_repost(&post->record))
            post->newness = POST_SKIPPED;
        pass->counts->unmatched++;
        terminal_line(stderr, "line %jd: %s: %s names no post", (intmax_t)post->line,
                      post->newness == POST_SKIPPED ? "skipped" : "imported without its link",
                      lacks_original ? "repost_of" : "reply_to");
    }
    pass->counts->added += post->newness != POST_SKIPPED;
    return true;
}

/* In the order of the columns of staged_posts. */
static bool stage_post(struct importer *importer, const struct line_of_post *post,
                       struct error *error)
{
    const struct record *record = &post->record;
    const struct draft *draft = &record->draft;
    bool lacks_parent = post_name_is_given(&draft->reply_to) && draft->reply_to.id == 0;
    const int64_t numbers[] = {
        shard_of_post(post->id),
        post->id,
        record->user.number,
        lacks_parent ? ID_MISSING_POST : draft->reply_to.id,
        draft->repost_of.id,
        lacks_parent ? draft->reply_to.author.number : 0,
        record->created_ms != 0 ? record->created_ms : importer->now_ms,
        record->edited_ms,
        record->hidden,
        post->newness == POST_RESTORED,
        record->id != 0,
        record_is_plain_repost(record),
    };
    const char *texts[] = {record->user.name,    post->key,           draft->content.key,
                           draft->content.text,  draft->content.data, record->data,
                           draft->content.traits};
    return STAGING_ADD(&importer->staging, numbers, texts, error);
}

static bool link_page(void *context, const PGresult *rows, struct error *error)
{
    struct pass *pass = context;
    for (int i = 0; i < PQntuples(rows); i++) {
        struct lio_pg_row row = take_line(pass, rows);
        pass->posts[i].key = mem_copy_string(lio_pg_next_text(&row));
        pass->posts[i].id = lio_pg_next_int(&row);
        pass->posts[i].newness = (enum newness)lio_pg_next_int(&row);
    }
    struct staging *staging = &pass->importer->staging;
    bool going = load_links_and_stored(pass, error) && staging_begin(staging, STAGING_POSTS, error);
    for (struct line_of_post *post = pass->posts; going && post < pass->posts + pass->count; post++)
        going = judge_links(pass, post, error) &&
                (post->newness == POST_SKIPPED || stage_post(pass->importer, post, error));
    return end_page(pass, "linking", going && staging_end(staging, error));
}

bool posts_prepare(struct importer *importer, struct error *error)
{
    struct pass pass = {importer, &importer->counts,
                        .posts = mem_new_array(STAGING_PAGE, sizeof *pass.posts)};
    struct staging *staging = &importer->staging;
    bool prepared = importer_read_time(importer, error) &&
                    staging_list(staging, STAGED_POSTS, PASS_POSTS, identify_page, &pass, error) &&
                    staging_list(staging, STAGED_IDENTIFIED_POSTS, 0, link_page, &pass, error);
    free(pass.posts);
    return prepared;
}
