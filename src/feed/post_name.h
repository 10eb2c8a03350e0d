/* A post is named by its id, or by its author and the app's key. */
#pragma once

#include <jansson.h>

#include "feed/user.h"

/* Zero names no post. */
struct post_name {
    int64_t id;
    struct user author;
    char key[POST_KEY_MAX + 1]; /* empty if it is named by id */
};

static inline bool post_name_has_key(const struct post_name *name)
{
    return name->key[0] != '\0';
}

static inline bool post_name_is_given(const struct post_name *name)
{
    return name->id != 0 || post_name_has_key(name);
}

/* From the fields "author" and "key". */
bool post_name_read_key(struct post_name *name, const json_t *object, const uint8_t *hash_key,
                        struct error *error);

/* From a field that holds an id, or an object with just those two. It may be absent. */
bool post_name_read(struct post_name *name, const json_t *object, const char *field,
                    const uint8_t *hash_key, struct error *error);
