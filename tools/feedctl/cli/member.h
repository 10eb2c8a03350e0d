/* Members of JSON objects, for printing. One that is missing reads as "", 0 or false. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

static inline const char *member_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text != NULL ? text : "";
}

static inline long long member_number(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static inline bool member_is_true(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}
