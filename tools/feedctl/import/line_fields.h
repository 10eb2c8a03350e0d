/* The fields that the lines of JSON imports share, spelled as exports spell them. Pure. */
#pragma once

#include "feed/fields.h"
#include "feedctl/import/line.h"

/* The line's object, which the caller owns. With `fields`, it may have no others. NULL on failure.
 */
json_t *line_parse_object(const struct line *line, const char *const *fields, struct error *error);

/* A column of numbers is exported as numbers, and means the same as their digits. */
void field_spell_integer(json_t *object, const char *field);

bool field_take_user(json_t *object, const char *field, char name[USER_NAME_MAX + 1],
                     struct error *error);

/* Leaves `unix_ms` as it is if the field is absent. */
bool field_take_date(json_t *object, const char *field, int64_t *unix_ms, struct error *error);

/* A post, by its id or by its author and key. Zero is none. */
struct post_ref {
    int64_t id;
    char author[USER_NAME_MAX + 1];
    char key[POST_KEY_MAX + 1];
};

static inline bool post_ref_is_given(const struct post_ref *ref)
{
    return ref->id != 0 || ref->key[0] != '\0';
}

/* From the fields "author" and "key". */
bool post_ref_take_key(struct post_ref *ref, json_t *object, struct error *error);

/* From a field that holds an id, or an object with those two. */
bool post_ref_take(struct post_ref *ref, json_t *object, const char *field, struct error *error);
