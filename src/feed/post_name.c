#include "feed/post_name.h"

#include "feed/fields.h"

bool post_name_read_key(struct post_name *name, const json_t *object, const uint8_t *hash_key,
                        struct error *error)
{
    name->id = 0;
    return field_read_user(object, "author", hash_key, &name->author, error) &&
           field_read_name(object, "key", name->key, POST_KEY_MAX, error);
}

bool post_name_read(struct post_name *name, const json_t *object, const char *field,
                    const uint8_t *hash_key, struct error *error)
{
    static const char *const fields[] = {"author", "key", NULL};
    json_t *value = field_get(object, field);
    struct error cause;
    *name = (struct post_name){0};
    if (!json_is_object(value))
        return field_read_id(object, field, &name->id, &cause) ||
               error_set(error, cause.status, "%.300s, or {\"author\": ..., \"key\": ...}",
                         cause.detail);
    return (fields_check(value, fields, &cause) &&
            post_name_read_key(name, value, hash_key, &cause)) ||
           error_set(error, cause.status, "%s: %.300s", field, cause.detail);
}
