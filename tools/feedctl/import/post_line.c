#include "feedctl/import/post_line.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/mem.h"
#include "feed/id.h"

static bool take_basics(struct post_line *post, json_t *object, struct error *error)
{
    field_spell_integer(object, "key");
    return field_take_user(object, "author", post->author, error) &&
           field_take_date(object, "created_at", &post->created_ms, error) &&
           content_init(&post->content, object, error);
}

bool post_line_parse(struct post_line *post, const struct line *line, struct error *error)
{
    static const char *const fields[] = {"author", "text", "data", "created_at", "key", NULL};
    *post = (struct post_line){0};
    json_t *object = line_parse_object(line, fields, error);
    bool valid = object != NULL && take_basics(post, object, error) &&
                 content_settle_new(&post->content, error);
    json_decref(object);
    if (!valid)
        post_line_fini(post);
    return valid;
}

/* An app's own id in this field would put the post at a time that it was not made. */
static bool take_id(struct post_line *post, const json_t *object, struct error *error)
{
    if (field_get(object, "id") == NULL)
        return true;
    if (field_read_id(object, "id", &post->id, error) && id_is_plausible(post->id) &&
        (id_time_ms(post->id) == post->created_ms ||
         (id_is_imported(post->id) && post->created_ms != 0)))
        return true;
    return error_set(error, STATUS_INVALID,
                     "id is not one that feedd gave a post with this created_at; "
                     "give the app's own id as key");
}

static bool take_links(struct post_line *post, json_t *object, struct error *error)
{
    bool valid = post_ref_take(&post->reply_to, object, "reply_to", error) &&
                 post_ref_take(&post->repost_of, object, "repost_of", error);
    json_object_del(object, "reply_to");
    json_object_del(object, "repost_of");
    return valid;
}

static bool settle(struct post_line *post, struct error *error)
{
    /* An export's edited post is no plain repost, even if the edit has left it empty. */
    if (post->id != 0 && post->edited_ms != 0 && post->content.data != NULL)
        return true;
    post->content.reply_to = post_ref_is_given(&post->reply_to);
    post->content.repost_of = post_ref_is_given(&post->repost_of);
    bool valid = content_settle_new(&post->content, error);
    post->content.reply_to = post->content.repost_of = 0;
    return valid;
}

bool post_line_take_record(struct post_line *post, json_t *object, struct error *error)
{
    static const char *const fields[] = {
        "type",      "id",       "author",    "text",   "data",    "key", "created_at",
        "edited_at", "reply_to", "repost_of", "hidden", "deleted", NULL};
    enum choice hidden = CHOICE_NO;
    *post = (struct post_line){0};
    bool valid = fields_check(object, fields, error) && take_links(post, object, error) &&
                 take_basics(post, object, error) && take_id(post, object, error) &&
                 field_take_date(object, "edited_at", &post->edited_ms, error) &&
                 settle(post, error) && field_read_choice(object, "hidden", &hidden, error);
    post->hidden = hidden == CHOICE_YES;
    if (!valid)
        post_line_fini(post);
    return valid;
}

void post_line_fini(struct post_line *post)
{
    content_fini(&post->content);
}

/* No part holds a NUL, so one after each keeps them apart. */
static void add_part(struct buf *identity, const char *part)
{
    buf_add_string(identity, part != NULL ? part : "");
    buf_add(identity, "", 1);
}

static void add_sorted_data(struct buf *identity, const char *data)
{
    json_t *object = mem_check(json_loads(data != NULL ? data : "{}", 0, NULL));
    char *sorted = mem_check(json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS));
    add_part(identity, sorted);
    free(sorted);
    json_decref(object);
}

static void add_ref(struct buf *identity, const struct post_ref *ref)
{
    buf_add_be64(identity, ref->id);
    add_part(identity, ref->author);
    add_part(identity, ref->key);
}

void post_line_digest(const struct post_line *post, uint8_t digest[POST_DIGEST_SIZE])
{
    struct buf identity = {0};
    add_part(&identity, post->author);
    add_part(&identity, post->content.key);
    if (post->content.key == NULL && post->id != 0) {
        buf_add_be64(&identity, post->id);
    } else if (post->content.key == NULL) {
        add_part(&identity, post->content.text);
        add_sorted_data(&identity, post->content.data);
        buf_add_be64(&identity, post->created_ms);
        if (post_ref_is_given(&post->reply_to) || post_ref_is_given(&post->repost_of)) {
            add_ref(&identity, &post->reply_to);
            add_ref(&identity, &post->repost_of);
        }
    }
    crypto_generichash_blake2b(digest, POST_DIGEST_SIZE, (const uint8_t *)identity.data,
                               identity.size, NULL, 0);
    buf_fini(&identity);
}

char *post_line_stand_in_key(const struct post_line *post, int64_t repeat)
{
    uint8_t digest[POST_DIGEST_SIZE];
    char hex[2 * POST_DIGEST_SIZE + 1];
    post_line_digest(post, digest);
    struct buf key = {0};
    buf_printf(&key, " %s.%jd", sodium_bin2hex(hex, sizeof hex, digest, sizeof digest),
               (intmax_t)repeat);
    return key.data;
}
