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

/* Owns its strings. Each field is NULL or 0 where it was not given. */
struct content {
    char *text;
    char *data; /* a JSON object, in compact form */
    char *key;  /* the app's own name for the post */
    int64_t reply_to;
    int64_t repost_of;
};

/* Parses one JSON object and does fields_check(). NULL on failure; the caller owns the object. */
json_t *content_parse_object(const char *json, size_t size, const char *const *fields,
                             struct error *error);

/* Takes the fields of those names from an object. A failure leaves nothing. */
bool content_init(struct content *content, const json_t *object, struct error *error);

/* Whether it makes a new post. A repost loses an empty text and empty data, and so is plain. */
bool content_settle_new(struct content *content, struct error *error);

/* A repost with text or data of its own is a quote. */
static inline bool content_is_plain_repost(const struct content *content)
{
    return content->repost_of != 0 && content->text == NULL && content->data == NULL;
}

/* A hash that is equal for equal content, whatever the order of the keys in `data`. It is stored.
 */
int64_t content_fingerprint(const struct content *content);

void content_fini(struct content *content);
