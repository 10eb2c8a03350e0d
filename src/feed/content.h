/* What an author puts in a post, and the rules for it. The API and imports share them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

enum {
    CONTENT_TEXT_MAX = 16 * 1024,
    CONTENT_DATA_MAX = 16 * 1024,
    CONTENT_DATA_DEPTH_MAX = 32,
};

/* Owns its strings. Each is NULL where it was not given. */
struct content {
    char *text;
    char *data; /* a JSON object, in compact form */
    char *key;  /* the app's own name for the post */
};

/*
 * Parses one JSON object, whose fields must all be in `fields`, a list that ends with NULL. Returns
 * NULL on failure; the caller owns the object.
 */
json_t *content_parse_object(const char *json, size_t size, const char *const *fields,
                             struct error *error);

/* Takes "text", "data" and "key" from an object; null counts as absent. A failure leaves nothing.
 */
bool content_init(struct content *content, const json_t *object, struct error *error);

/* Whether there is enough for a new post. */
bool content_check_new(const struct content *content, struct error *error);

/* A hash that is equal for equal content, whatever the order of the keys in `data`. It is stored.
 */
int64_t content_fingerprint(const struct content *content);

struct content content_copy(const struct content *content);
void content_fini(struct content *content);
