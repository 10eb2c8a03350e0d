#include "feed/fields.h"

#include <stdio.h>
#include <string.h>

#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/id.h"

static bool is_listed(const char *name, const char *const *names)
{
    for (; *names != NULL; names++)
        if (strcmp(name, *names) == 0)
            return true;
    return false;
}

bool fields_check(json_t *object, const char *const *fields, struct error *error)
{
    if (!json_is_object(object))
        return error_set(error, STATUS_INVALID, "expected a JSON object");
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at))
        if (fields != NULL && !is_listed(json_object_iter_key(at), fields))
            return error_set(error, STATUS_INVALID, "unknown field \"%.100s\"",
                             json_object_iter_key(at));
    return true;
}

json_t *field_get(const json_t *object, const char *field)
{
    json_t *value = json_object_get(object, field);
    return json_is_null(value) ? NULL : value;
}

bool field_read_name(const json_t *object, const char *field, char *name, size_t max_size,
                     struct error *error)
{
    return value_read_name(field_get(object, field), field, name, max_size, error);
}

bool value_read_name(const json_t *value, const char *field, char *name, size_t max_size,
                     struct error *error)
{
    if (value == NULL)
        return error_set(error, STATUS_INVALID, "%s is missing", field);
    if (json_is_integer(value)) {
        snprintf(name, max_size + 1, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return true;
    }
    if (!json_is_string(value))
        return error_set(error, STATUS_INVALID, "%s must be a string or an integer", field);
    size_t size = json_string_length(value);
    if (!name_check(field, json_string_value(value), size, max_size, error))
        return false;
    memcpy(name, json_string_value(value), size + 1);
    return true;
}

bool field_read_user(const json_t *object, const char *field, const uint8_t *hash_key,
                     struct user *user, struct error *error)
{
    if (!field_read_name(object, field, user->name, USER_NAME_MAX, error))
        return false;
    user->number = user_number(hash_key, user->name, strlen(user->name));
    return true;
}

bool field_read_text(const json_t *object, const char *field, char *text, size_t max_size,
                     struct error *error)
{
    const json_t *value = field_get(object, field);
    size_t size = json_string_length(value);
    if (value != NULL && !json_is_string(value))
        return error_set(error, STATUS_INVALID, "%s must be a string", field);
    if (size > max_size)
        return error_set(error, STATUS_TOO_LARGE, "%s has %zu bytes; the limit is %zu", field, size,
                         max_size);
    memcpy(text, value != NULL ? json_string_value(value) : "", size + 1);
    return true;
}

bool field_read_id(const json_t *object, const char *field, int64_t *id, struct error *error)
{
    const json_t *value = field_get(object, field);
    *id = json_integer_value(value);
    if (json_is_string(value))
        id_parse(json_string_value(value), json_string_length(value), id);
    return value == NULL || *id > 0 ||
           error_set(error, STATUS_INVALID,
                     "%s must be a post's id, such as \"1785834712657297409\"", field);
}

bool field_read_choice(const json_t *object, const char *field, enum choice *choice,
                       struct error *error)
{
    const json_t *value = field_get(object, field);
    *choice = value == NULL ? CHOICE_UNCHANGED : json_is_true(value) ? CHOICE_YES : CHOICE_NO;
    return value == NULL || json_is_boolean(value) ||
           error_set(error, STATUS_INVALID, "%s must be true or false", field);
}

bool field_read_state(const json_t *object, bool *given, enum user_state *state,
                      struct error *error)
{
    const json_t *value = field_get(object, "state");
    const char *name = json_is_string(value) ? json_string_value(value) : "";
    *given = value != NULL;
    *state = strcmp(name, user_state_name(USER_SUSPENDED)) == 0 ? USER_SUSPENDED : USER_ACTIVE;
    return value == NULL || strcmp(name, user_state_name(*state)) == 0 ||
           error_set(error, STATUS_INVALID, "state must be \"active\" or \"suspended\"");
}

bool field_read_time(const json_t *object, const char *field, int64_t *unix_ms, struct error *error)
{
    static const int64_t year_10000_ms = INT64_C(253402300800000);
    const json_t *value = field_get(object, field);
    *unix_ms = 0;
    return value == NULL ||
           (json_is_string(value) && timestamp_parse(json_string_value(value), unix_ms) &&
            *unix_ms >= ID_EPOCH_MS && *unix_ms < year_10000_ms) ||
           error_set(error, STATUS_INVALID,
                     "%s must be a time with its zone, such as \"2026-01-02T03:04:05Z\"", field);
}

static int add_bytes(const char *bytes, size_t size, void *out)
{
    buf_add(out, bytes, size);
    return 0;
}

void value_render(const json_t *value, struct buf *out)
{
    json_dump_callback(value, add_bytes, out, JSON_ENCODE_ANY | JSON_COMPACT | JSON_SORT_KEYS);
}

/* Most texts need no escape, and jansson would decode each of their characters. */
void text_render(const char *text, struct buf *out)
{
    static const char escaped[] = "\"\\\1\2\3\4\5\6\a\b\t\n\v\f\r\16\17"
                                  "\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37";
    size_t size = strcspn(text, escaped);
    if (text[size] == '\0') {
        buf_add(out, "\"", 1);
        buf_add(out, text, size);
        buf_add(out, "\"", 1);
        return;
    }
    json_t *string = mem_check(json_string_nocheck(text));
    value_render(string, out);
    json_decref(string);
}
