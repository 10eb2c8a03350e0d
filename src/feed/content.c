#include "feed/content.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "feed/traits.h"

json_t *content_parse(const char *json, size_t size, struct error *error)
{
    const char *nul = memchr(json, '\0', size); /* which jansson passes over after a number */
    if (nul != NULL) {
        error_format(error, STATUS_INVALID, "bad JSON at byte %td: a NUL byte", nul - json);
        return NULL;
    }
    json_error_t cause;
    json_t *object = json_loadb(json, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &cause);
    if (object == NULL) {
        bool escaped_nul = json_error_code(&cause) == json_error_null_character;
        error_format(error, STATUS_INVALID, "bad JSON at byte %d: %s", cause.position,
                     escaped_nul ? "\\u0000 is not allowed" : cause.text);
    }
    return object;
}

json_t *content_parse_object(const char *json, size_t size, const char *const *fields,
                             struct error *error)
{
    json_t *object = content_parse(json, size, error);
    if (object == NULL || fields_check(object, fields, error))
        return object;
    json_decref(object);
    return NULL;
}

int64_t content_fingerprint(const json_t *value)
{
    char *canonical = mem_check(json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS));
    uint64_t hash = XXH3_64bits(canonical, strlen(canonical));
    free(canonical);
    return (int64_t)hash;
}

static bool nests_within(json_t *value, int depth)
{
    if (!json_is_object(value) && !json_is_array(value))
        return true;
    if (depth == 0)
        return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!nests_within(json_array_get(value, i), depth - 1))
            return false;
    for (void *at = json_object_iter(value); at != NULL; at = json_object_iter_next(value, at))
        if (!nests_within(json_object_iter_value(at), depth - 1))
            return false;
    return true;
}

static size_t real_padding(const json_t *real)
{
    size_t written = json_dumpb(real, NULL, 0, JSON_ENCODE_ANY);
    for (int digits = DBL_DIG; digits < DBL_DECIMAL_DIG; digits++) {
        char text[32] = "";
        size_t size =
            json_dumpb(real, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
        if (size < written && strtod(text, NULL) == json_real_value(real))
            return written - size;
    }
    return 0;
}

/* jansson writes 0.1 as 0.10000000000000001. The app did not send those digits. */
static size_t padding_in(json_t *value)
{
    size_t size = json_is_real(value) ? real_padding(value) : 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        size += padding_in(json_array_get(value, i));
    for (void *at = json_object_iter(value); at != NULL; at = json_object_iter_next(value, at))
        size += padding_in(json_object_iter_value(at));
    return size;
}

static bool take_text(struct content *content, const json_t *text, struct error *error)
{
    if (!json_is_string(text))
        return error_set(error, STATUS_INVALID, "text must be a string");
    if (json_string_length(text) > CONTENT_TEXT_MAX)
        return error_set(error, STATUS_TOO_LARGE, "text has %zu bytes; the limit is %d",
                         json_string_length(text), CONTENT_TEXT_MAX);
    content->text = mem_copy_string(json_string_value(text));
    return true;
}

bool content_read_data(const json_t *object, const char *field, size_t max_size, char **data,
                       struct error *error)
{
    json_t *value = field_get(object, field);
    *data = NULL;
    if (value == NULL)
        return true;
    if (!json_is_object(value))
        return error_set(error, STATUS_INVALID, "%s must be a JSON object", field);
    if (!nests_within(value, CONTENT_DATA_DEPTH_MAX))
        return error_set(error, STATUS_INVALID, "%s is nested more than %d deep", field,
                         CONTENT_DATA_DEPTH_MAX);
    size_t size = strlen(*data = mem_check(json_dumps(value, JSON_COMPACT)));
    if (size > max_size)
        size -= padding_in(value);
    if (size <= max_size)
        return true;
    free(*data);
    *data = NULL;
    return error_set(error, STATUS_TOO_LARGE, "%s has %zu bytes; the limit is %zu", field, size,
                     max_size);
}

static bool take_key(struct content *content, const json_t *object, struct error *error)
{
    char key[POST_KEY_MAX + 1];
    if (!field_read_name(object, "key", key, POST_KEY_MAX, error))
        return false;
    content->key = mem_copy_string(key);
    return true;
}

bool content_init(struct content *content, const json_t *object, struct error *error)
{
    json_t *text = field_get(object, "text");
    *content = (struct content){0};
    bool valid = (text == NULL || take_text(content, text, error)) &&
                 content_read_data(object, "data", CONTENT_DATA_MAX, &content->data, error) &&
                 (field_get(object, "key") == NULL || take_key(content, object, error));
    if (!valid)
        content_fini(content);
    return valid;
}

void content_fini(struct content *content)
{
    free(content->text);
    free(content->data);
    free(content->key);
    free(content->traits);
    *content = (struct content){0};
}

bool draft_init(struct draft *draft, const json_t *object, const uint8_t *hash_key,
                struct error *error)
{
    draft->content = (struct content){0};
    if (!post_name_read(&draft->reply_to, object, "reply_to", hash_key, error) ||
        !post_name_read(&draft->repost_of, object, "repost_of", hash_key, error) ||
        !content_init(&draft->content, object, error))
        return false;
    if (!traits_read(&draft->content.traits, object, hash_key, error)) {
        content_fini(&draft->content);
        return false;
    }
    draft->content.reply_to = draft->reply_to.id;
    draft->content.repost_of = draft->repost_of.id;
    return true;
}

/* A plain repost stands for its original, so it has little of its own. */
static bool check_plain_repost(const struct draft *draft, struct error *error)
{
    static const char *const fields[] = {"audience", "expires_at", "hidden_reason", NULL};
    if (post_name_is_given(&draft->reply_to))
        return error_set(error, STATUS_INVALID, "a post with reply_to needs text or data");
    json_t *shown = traits_shown(draft->content.traits);
    bool valid = shown == NULL || fields_check(shown, fields, error) ||
                 error_prefix(error, "a repost without text or data: ");
    json_decref(shown);
    return valid;
}

bool draft_settle(struct draft *draft, struct error *error)
{
    struct content *content = &draft->content;
    struct traits traits;
    traits_decode(&traits, content->traits);
    if (traits.is_comment && !post_name_is_given(&draft->reply_to))
        return error_set(error, STATUS_INVALID, "a comment needs reply_to");
    if (traits.option_count > 0 || traits.has_attachments) {
        content->data = content->data != NULL ? content->data : mem_copy_string("{}");
        return true;
    }
    bool has_text = content->text != NULL && content->text[0] != '\0';
    if (!post_name_is_given(&draft->repost_of))
        return has_text || content->data != NULL ||
               error_set(error, STATUS_INVALID,
                         "a post needs text or data, or else poll, attachments or repost_of; "
                         "empty text counts as none");
    if (has_text || (content->data != NULL && strcmp(content->data, "{}") != 0))
        return true;
    free(content->text);
    free(content->data);
    content->text = content->data = NULL;
    return check_plain_repost(draft, error);
}

static json_t *link_as_json(const struct post_name *name)
{
    return post_name_has_key(name) ? json_pack("[s, s]", name->author.name, name->key)
                                   : json_integer(name->id);
}

int64_t draft_fingerprint(const struct draft *draft)
{
    const struct content *content = &draft->content;
    json_t *data = content->data != NULL ? json_loads(content->data, 0, NULL) : NULL;
    json_t *whole = json_pack("[s?, o?, s?]", content->text, data, content->key);
    if (post_name_is_given(&draft->reply_to) || post_name_is_given(&draft->repost_of))
        json_array_append_new(whole, json_pack("[o, o]", link_as_json(&draft->reply_to),
                                               link_as_json(&draft->repost_of)));
    if (content->traits != NULL)
        json_array_append_new(whole, traits_shown(content->traits));
    int64_t hash = content_fingerprint(whole);
    json_decref(whole);
    return hash;
}
