#include "feed/post.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "feed/attachment.h"
#include "feed/fields.h"
#include "feed/id.h"

struct post post_as_published(int64_t id, struct user *author, const struct content *content)
{
    return (struct post){
        .id = id,
        .author = author->number,
        .author_name = author->name,
        .created_ms = id_time_ms(id),
        .content = *content,
    };
}

void post_outline(const struct post *post, struct outline *outline)
{
    outline->reply_to = post->content.reply_to;
    outline->repost_of = post->content.repost_of;
    outline->thread = post->thread;
    traits_decode(&outline->traits, post->content.traits);
}

struct thread thread_under(int64_t id, int64_t author, const struct outline *outline)
{
    struct thread thread = outline->thread;
    if (thread.root_author == 0)
        return (struct thread){author, author, id, traits_restrict(&outline->traits), false};
    thread.parent_author = author;
    return thread;
}

static void add_field(struct buf *out, const char *start, const char *value)
{
    buf_add_string(out, start);
    text_render(value, out);
}

/* By hand around the strings, because `data` is JSON already and need not be parsed again. */
void post_render_stored(const struct post *post, struct buf *out)
{
    const struct content *content = &post->content;
    buf_printf(out, "\"id\":\"%" PRId64 "\"", post->id);
    add_field(out, ",\"author\":", post->author_name);
    add_field(out, ",\"text\":", content->text != NULL ? content->text : "");
    buf_add_string(out, ",\"data\":");
    buf_add_string(out, content->data != NULL ? content->data : "{}");
    if (content->key != NULL)
        add_field(out, ",\"key\":", content->key);
    struct timestamp created = timestamp_format(post->created_ms);
    add_field(out, ",\"created_at\":", created.text);
    if (post->edited_ms != 0) {
        struct timestamp edited = timestamp_format(post->edited_ms);
        add_field(out, ",\"edited_at\":", edited.text);
    }
    if (content->reply_to != 0)
        buf_printf(out, ",\"reply_to\":\"%" PRId64 "\"", content->reply_to);
    if (content->repost_of != 0)
        buf_printf(out, ",\"repost_of\":\"%" PRId64 "\"", content->repost_of);
    if (post->hidden)
        buf_add_string(out, ",\"hidden\":true");
    if (post->meta != NULL)
        buf_printf(out, ",\"meta\":%s", post->meta);
    traits_render(content->traits, out);
}

void post_render_attachments(const struct post *post, bool with_urls, struct buf *out)
{
    json_t *shown = traits_shown(post->content.traits);
    const json_t *list = json_object_get(shown, "attachments");
    struct holder holder = {post->author, .id = post->id};
    snprintf(holder.kind, sizeof holder.kind, post->hidden ? HOLDER_HIDDEN_POST : HOLDER_POST);
    if (list != NULL) {
        attachments_render(list, with_urls ? &holder : NULL, out);
        buf_add_string(out, ",");
    }
    json_decref(shown);
}

enum {
    COUNTS_SIZE_MAX = 128 /* as rendered, with twenty digits each */
};

/* It runs for every post of every page, where printf would double the cost. */
static char *put_count(char *end, const char *name, int64_t count)
{
    char digits[20];
    char *first = digits + sizeof digits;
    uint64_t rest = (uint64_t)count;
    do
        *--first = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    end = mempcpy(end, name, strlen(name));
    while (first < digits + sizeof digits)
        *end++ = *first++;
    return end;
}

void post_render_counts(const struct counts *counts, bool partial, struct buf *out)
{
    if ((counts->likes | counts->replies | counts->reposts) == 0 && !partial) {
        buf_add_string(out, ",\"counts\":{\"likes\":0,\"replies\":0,\"reposts\":0");
        return;
    }
    buf_reserve(out, COUNTS_SIZE_MAX);
    char *end = put_count(out->data + out->size, ",\"counts\":{\"likes\":", counts->likes);
    end = put_count(end, ",\"replies\":", counts->replies);
    end = put_count(end, ",\"reposts\":", counts->reposts);
    end = partial ? stpcpy(end, ",\"partial\":true") : end;
    *end = '\0';
    out->size = (size_t)(end - out->data);
}

void post_fini(struct post *post)
{
    free(post->author_name);
    free(post->meta);
    content_fini(&post->content);
    *post = (struct post){0};
}
