/*
 * Posts are written in the order of the file, a batch at a time. A post may refer to a later one,
 * so the first pass leaves out all links, and plain reposts altogether. The second writes the
 * linked posts again, which adds just what they lack.
 */
#include "feedctl/import/post_import.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feedctl/import/post_batch.h"

enum {
    BATCH_POSTS = 1000,
    BATCH_BYTES = 2 << 20,
};

struct pending_links {
    int64_t line;
    bool replies;
    bool reposts;
};

void post_import_init(struct post_import *posts, struct importer *importer, post_parse_fn *parse)
{
    *posts = (struct post_import){
        .importer = importer,
        .parse = parse,
        .batch.items = mem_new_array(BATCH_POSTS, sizeof *posts->batch.items),
        .links = mem_new_array(BATCH_POSTS, sizeof *posts->links),
    };
    repeats_init(&posts->repeats, IMPORTER_SORT_MEMORY);
}

void post_import_fini(struct post_import *posts)
{
    free(posts->batch.items);
    free(posts->links);
    repeats_fini(&posts->repeats);
    line_spool_fini(&posts->lines);
    line_spool_fini(&posts->linked);
}

bool post_import_add(struct post_import *posts, const struct line *line,
                     const struct post_line *post, struct error *error)
{
    return line_spool_add(&posts->lines, line, 0, error) &&
           repeats_add(&posts->repeats, line->number, post, error);
}

bool post_import_end_reading(struct post_import *posts, struct error *error)
{
    return repeats_find(&posts->repeats, error);
}

/* Takes over the content of `parsed`. */
static struct import_post *add_to_batch(struct post_import *posts, struct post_line *parsed,
                                        int64_t earlier)
{
    int64_t now_ms = posts->importer->now_ms;
    int64_t created_ms = parsed->created_ms != 0 ? parsed->created_ms : now_ms;
    struct import_post *post = &posts->batch.items[posts->batch.count++];
    *post = (struct import_post){
        .author = ops_user(&posts->importer->ctl->ops, parsed->author),
        .content = parsed->content,
        .key = parsed->content.key != NULL ? mem_copy_string(parsed->content.key)
                                           : post_line_stand_in_key(parsed, earlier),
        .created_ms = created_ms,
        .placed_ms = created_ms > now_ms ? now_ms : created_ms,
        .edited_ms = parsed->edited_ms,
        .hidden = parsed->hidden,
        .given_id = parsed->id,
    };
    parsed->content = (struct content){0};
    return post;
}

static void empty_batch(struct import_posts *batch)
{
    while (batch->count > 0) {
        struct import_post *post = &batch->items[--batch->count];
        content_fini(&post->content);
        free(post->key);
    }
}

static bool batch_has_room(const struct post_import *posts, const struct line_spool *lines,
                           size_t bytes)
{
    return line_spool_has_more(lines) && posts->batch.count < BATCH_POSTS && bytes < BATCH_BYTES;
}

/* The first pass. ------------------------------------------------------------------------------ */

static bool place_line(struct post_import *posts, const struct line *line, struct post_line *parsed,
                       struct error *error)
{
    struct repeat repeat;
    if (!repeats_take(&posts->repeats, line->number, &repeat, error))
        return false;
    if (repeat.earlier > 0 && (parsed->content.key != NULL || parsed->id != 0)) {
        posts->repeated_keys++;
        terminal_line(stderr, "line %jd: skipped: line %jd has the same author and %s",
                      (intmax_t)line->number, (intmax_t)repeat.first_line,
                      parsed->content.key != NULL ? "key" : "id");
        return true;
    }
    posts->undated += parsed->created_ms == 0;
    posts->future += parsed->created_ms > posts->importer->now_ms;
    bool linked = post_ref_is_given(&parsed->reply_to) || post_ref_is_given(&parsed->repost_of);
    if (!post_line_is_plain_repost(parsed))
        add_to_batch(posts, parsed, repeat.earlier);
    return !linked || line_spool_add(&posts->linked, line, repeat.earlier, error);
}

static bool write_batch(struct post_import *posts, struct error *error)
{
    struct line line;
    for (size_t bytes = 0; batch_has_room(posts, &posts->lines, bytes); bytes += line.size) {
        struct post_line parsed = {0};
        bool placed = line_spool_take(&posts->lines, &line, &(int64_t){0}, error) &&
                      posts->parse(&parsed, &line, error) &&
                      place_line(posts, &line, &parsed, error);
        post_line_fini(&parsed);
        if (!placed)
            return false;
    }
    if (!post_batch_write(posts->importer->ctl, &posts->batch, error))
        return false;
    for (size_t i = 0; i < posts->batch.count; i++)
        posts->counts[posts->batch.items[i].state]++;
    importer_show_progress("posts", &posts->lines);
    return true;
}

/* The second pass. ----------------------------------------------------------------------------- */

static bool take_linked_line(struct post_import *posts, struct line *line, struct join *join,
                             struct error *error)
{
    struct ctl *ctl = posts->importer->ctl;
    struct post_line parsed;
    int64_t earlier;
    if (!line_spool_take(&posts->linked, line, &earlier, error) ||
        !posts->parse(&parsed, line, error))
        return false;
    posts->links[posts->batch.count] = (struct pending_links){
        line->number, post_ref_is_given(&parsed.reply_to), post_ref_is_given(&parsed.repost_of)};
    struct content *content = &add_to_batch(posts, &parsed, earlier)->content;
    post_ref_resolve(ctl, &parsed.reply_to, &content->reply_to, join);
    post_ref_resolve(ctl, &parsed.repost_of, &content->repost_of, join);
    return true;
}

/* A plain repost of nothing is nothing, and so counts as deleted. */
static void note_unmatched(struct post_import *posts, struct import_post *post,
                           const struct pending_links *links)
{
    const struct content *content = &post->content;
    bool lacks_original = links->reposts && content->repost_of == 0;
    if (!lacks_original && (!links->replies || content->reply_to != 0))
        return;
    bool is_empty = content->text == NULL && content->data == NULL;
    if (is_empty)
        post->state = IMPORT_DELETED;
    posts->unmatched++;
    terminal_line(stderr, "line %jd: %s: %s names no post", (intmax_t)links->line,
                  is_empty ? "skipped" : "imported without its link",
                  lacks_original ? "repost_of" : "reply_to");
}

static bool write_linked_batch(struct post_import *posts, struct error *error)
{
    struct ctl *ctl = posts->importer->ctl;
    struct calls calls;
    calls_init(&calls);
    struct line line = {0};
    bool taken = true;
    for (size_t bytes = 0; taken && batch_has_room(posts, &posts->linked, bytes);
         bytes += line.size)
        taken = take_linked_line(posts, &line, &calls.join, error);
    if (!calls_wait(ctl->ops.loop, &calls, error) || !taken)
        return false;
    for (size_t i = 0; i < posts->batch.count; i++)
        note_unmatched(posts, &posts->batch.items[i], &posts->links[i]);
    if (!post_batch_write(ctl, &posts->batch, error))
        return false;
    for (size_t i = 0; i < posts->batch.count; i++)
        posts->counts[posts->batch.items[i].state] +=
            content_is_plain_repost(&posts->batch.items[i].content);
    importer_show_progress("replies and reposts", &posts->linked);
    return true;
}

bool post_import_write(struct post_import *posts, struct error *error)
{
    bool going = true;
    for (; going && line_spool_has_more(&posts->lines); empty_batch(&posts->batch))
        going = importer_check_signals(error) && write_batch(posts, error);
    for (; going && line_spool_has_more(&posts->linked); empty_batch(&posts->batch))
        going = importer_check_signals(error) && write_linked_batch(posts, error);
    return going;
}
