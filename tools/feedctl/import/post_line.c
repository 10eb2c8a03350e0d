#include "post_line.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/mem.h"
#include "date.h"

static const char *const fields[] = {"author", "text", "data", "created_at", "key", NULL};

/* A column of numbers is exported as numbers, and means the same as their digits. */
static void spell_integer(json_t *object, const char *field)
{
    const json_t *value = json_object_get(object, field);
    if (json_is_integer(value))
        json_object_set_new(object, field,
                            json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value)));
}

static bool take_author(struct post_line *post, const json_t *author, struct error *error)
{
    if (author == NULL || json_is_null(author))
        return error_set(error, STATUS_INVALID, "author is missing");
    if (!json_is_string(author))
        return error_set(error, STATUS_INVALID, "author must be a string or an integer");
    size_t size = json_string_length(author);
    if (!name_check("author", json_string_value(author), size, USER_NAME_MAX, error))
        return false;
    memcpy(post->author, json_string_value(author), size + 1);
    return true;
}

static bool take_date(struct post_line *post, const json_t *date, struct error *error)
{
    if (date == NULL || json_is_null(date))
        return true;
    if (json_is_string(date))
        return date_parse("created_at", json_string_value(date), json_string_length(date),
                          &post->created_ms, error);
    if (!json_is_real(date))
        return error_set(error, STATUS_INVALID, "created_at must be a string or a number");
    char digits[40];
    snprintf(digits, sizeof digits, "%.6f", json_real_value(date));
    return date_parse("created_at", digits, strlen(digits), &post->created_ms, error);
}

static bool take_fields(struct post_line *post, json_t *object, struct error *error)
{
    spell_integer(object, "author");
    spell_integer(object, "created_at");
    spell_integer(object, "key");
    return take_author(post, json_object_get(object, "author"), error) &&
           take_date(post, json_object_get(object, "created_at"), error) &&
           content_init(&post->content, object, error) && content_check_new(&post->content, error);
}

static bool check_form(const struct line *line, struct error *error)
{
    size_t indent = line_indent(line);
    if (indent < line->size && line->text[indent] == '[')
        return error_set(error, STATUS_INVALID,
                         "it starts a JSON array, but each line must be one object; "
                         "jq -c '.[]' converts such a file");
    return line_check(line, error);
}

bool post_line_parse(struct post_line *post, const struct line *line, struct error *error)
{
    *post = (struct post_line){0};
    if (!check_form(line, error))
        return false;
    json_t *object = content_parse_object(line->text, line->size, fields, error);
    bool valid = object != NULL && take_fields(post, object, error);
    json_decref(object);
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

void post_line_digest(const struct post_line *post, uint8_t digest[POST_DIGEST_SIZE])
{
    struct buf identity = {0};
    add_part(&identity, post->author);
    add_part(&identity, post->content.key);
    if (post->content.key == NULL) {
        add_part(&identity, post->content.text);
        add_sorted_data(&identity, post->content.data);
        buf_add_be64(&identity, post->created_ms);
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
