#include "feedctl/import/line_fields.h"

#include <string.h>

#include "feed/content.h"
#include "feed/id.h"
#include "feedctl/import/date.h"

json_t *line_parse_object(const struct line *line, const char *const *fields, struct error *error)
{
    size_t indent = line_indent(line);
    if (indent < line->size && line->text[indent] == '[') {
        error_format(error, STATUS_INVALID,
                     "it starts a JSON array, but each line must be one object; "
                     "jq -c '.[]' converts such a file");
        return NULL;
    }
    return line_check(line, error) ? content_parse_object(line->text, line->size, fields, error)
                                   : NULL;
}

void field_spell_integer(json_t *object, const char *field)
{
    const json_t *value = json_object_get(object, field);
    if (json_is_integer(value))
        json_object_set_new(object, field,
                            json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value)));
}

static bool take_name(json_t *object, const char *field, char *name, size_t max_size,
                      struct error *error)
{
    field_spell_integer(object, field);
    const json_t *value = field_get(object, field);
    if (value == NULL)
        return error_set(error, STATUS_INVALID, "%s is missing", field);
    if (!json_is_string(value))
        return error_set(error, STATUS_INVALID, "%s must be a string or an integer", field);
    size_t size = json_string_length(value);
    if (!name_check(field, json_string_value(value), size, max_size, error))
        return false;
    memcpy(name, json_string_value(value), size + 1);
    return true;
}

bool field_take_user(json_t *object, const char *field, char name[USER_NAME_MAX + 1],
                     struct error *error)
{
    return take_name(object, field, name, USER_NAME_MAX, error);
}

bool field_take_date(json_t *object, const char *field, int64_t *unix_ms, struct error *error)
{
    field_spell_integer(object, field);
    const json_t *date = field_get(object, field);
    if (date == NULL)
        return true;
    if (json_is_string(date))
        return date_parse(field, json_string_value(date), json_string_length(date), unix_ms, error);
    if (!json_is_real(date))
        return error_set(error, STATUS_INVALID, "%s must be a string or a number", field);
    char digits[40];
    snprintf(digits, sizeof digits, "%.6f", json_real_value(date));
    return date_parse(field, digits, strlen(digits), unix_ms, error);
}

bool post_ref_take_key(struct post_ref *ref, json_t *object, struct error *error)
{
    return field_take_user(object, "author", ref->author, error) &&
           take_name(object, "key", ref->key, POST_KEY_MAX, error);
}

bool post_ref_take(struct post_ref *ref, json_t *object, const char *field, struct error *error)
{
    static const char *const fields[] = {"author", "key", NULL};
    json_t *value = field_get(object, field);
    struct error cause;
    if (json_is_object(value))
        return (fields_check(value, fields, &cause) && post_ref_take_key(ref, value, &cause)) ||
               error_set(error, cause.status, "%s: %.300s", field, cause.detail);
    if (value == NULL ||
        (field_read_id(object, field, &ref->id, &cause) && id_is_plausible(ref->id)))
        return true;
    return error_set(error, STATUS_INVALID,
                     "%s must be an id that feedd gave a post, or {\"author\": ..., \"key\": ...} "
                     "with the app's own key",
                     field);
}
