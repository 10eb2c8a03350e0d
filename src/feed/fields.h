/* Fields of JSON objects that requests and imports share. A field that is null counts as absent. */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "feed/user.h"

/* Whether it is an object with no others than `fields`, a list that ends with NULL. NULL allows
 * any. */
bool fields_check(json_t *object, const char *const *fields, struct error *error);

/* NULL if it is absent. */
json_t *field_get(const json_t *object, const char *field);

/* A user id or a key of up to `max_size` bytes, as a string or an integer. It must be there. */
bool field_read_name(const json_t *object, const char *field, char *name, size_t max_size,
                     struct error *error);
bool value_read_name(const json_t *value, const char *field, char *name, size_t max_size,
                     struct error *error);
bool field_read_user(const json_t *object, const char *field, const uint8_t *hash_key,
                     struct user *user, struct error *error);

/* A string of up to `max_size` bytes. It is empty if the field is absent. */
bool field_read_text(const json_t *object, const char *field, char *text, size_t max_size,
                     struct error *error);

/* A post id, as a string or an integer. 0 if it is absent. */
bool field_read_id(const json_t *object, const char *field, int64_t *id, struct error *error);
bool field_read_choice(const json_t *object, const char *field, enum choice *choice,
                       struct error *error);

/* "state", which an app may set to "active" or "suspended". */
bool field_read_state(const json_t *object, bool *given, enum user_state *state,
                      struct error *error);

/* A time in RFC 3339, as milliseconds since 1970. 0 if it is absent. */
bool field_read_time(const json_t *object, const char *field, int64_t *unix_ms,
                     struct error *error);

/* These two add JSON, in its compact form. The text is valid UTF-8. */
void value_render(const json_t *value, struct buf *out);
void text_render(const char *text, struct buf *out);
