#include "feed/content.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/fields.h"

json_t *content_parse_object(const char *json, size_t size, const char *const *fields,
                             struct error *error)
{
    json_error_t cause;
    json_t *object = json_loadb(json, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &cause);
    if (object == NULL) {
        bool nul = json_error_code(&cause) == json_error_null_character;
        error_format(error, STATUS_INVALID, "bad JSON at byte %d: %s", cause.position,
                     nul ? "\\u0000 is not allowed" : cause.text);
        return NULL;
    }
    if (!fields_check(object, fields, error)) {
        json_decref(object);
        return NULL;
    }
    return object;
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

static bool take_data(struct content *content, json_t *data, struct error *error)
{
    if (!json_is_object(data))
        return error_set(error, STATUS_INVALID, "data must be a JSON object");
    if (!nests_within(data, CONTENT_DATA_DEPTH_MAX))
        return error_set(error, STATUS_INVALID, "data is nested more than %d deep",
                         CONTENT_DATA_DEPTH_MAX);
    content->data = mem_check(json_dumps(data, JSON_COMPACT));
    size_t size = strlen(content->data);
    if (size > CONTENT_DATA_MAX)
        size -= padding_in(data);
    if (size > CONTENT_DATA_MAX)
        return error_set(error, STATUS_TOO_LARGE, "data has %zu bytes; the limit is %d", size,
                         CONTENT_DATA_MAX);
    return true;
}

static bool take_key(struct content *content, const json_t *key, struct error *error)
{
    if (!json_is_string(key))
        return error_set(error, STATUS_INVALID, "key must be a string");
    if (!name_check("key", json_string_value(key), json_string_length(key), POST_KEY_MAX, error))
        return false;
    content->key = mem_copy_string(json_string_value(key));
    return true;
}

bool content_init(struct content *content, const json_t *object, struct error *error)
{
    json_t *text = field_get(object, "text");
    json_t *data = field_get(object, "data");
    json_t *key = field_get(object, "key");
    *content = (struct content){0};
    bool valid = (text == NULL || take_text(content, text, error)) &&
                 (data == NULL || take_data(content, data, error)) &&
                 (key == NULL || take_key(content, key, error)) &&
                 field_read_id(object, "reply_to", &content->reply_to, error) &&
                 field_read_id(object, "repost_of", &content->repost_of, error);
    if (!valid)
        content_fini(content);
    return valid;
}

bool content_settle_new(struct content *content, struct error *error)
{
    bool has_text = content->text != NULL && content->text[0] != '\0';
    if (content->repost_of == 0)
        return has_text || content->data != NULL ||
               error_set(error, STATUS_INVALID,
                         "a post needs text or data, or repost_of; empty text counts as none");
    if (has_text || (content->data != NULL && strcmp(content->data, "{}") != 0))
        return true;
    free(content->text);
    free(content->data);
    content->text = content->data = NULL;
    return content->reply_to == 0 ||
           error_set(error, STATUS_INVALID, "a post with reply_to needs text or data");
}

int64_t content_fingerprint(const struct content *content)
{
    json_t *data = content->data != NULL ? json_loads(content->data, 0, NULL) : NULL;
    json_t *whole = json_pack("[s?, o?, s?]", content->text, data, content->key);
    if (content->reply_to != 0 || content->repost_of != 0)
        json_array_append_new(whole, json_pack("[I, I]", (json_int_t)content->reply_to,
                                               (json_int_t)content->repost_of));
    char *canonical = mem_check(json_dumps(whole, JSON_COMPACT | JSON_SORT_KEYS));
    uint64_t hash = XXH3_64bits(canonical, strlen(canonical));
    free(canonical);
    json_decref(whole);
    return (int64_t)hash;
}

void content_fini(struct content *content)
{
    free(content->text);
    free(content->data);
    free(content->key);
    *content = (struct content){0};
}
