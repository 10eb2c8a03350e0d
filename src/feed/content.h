/* What an author puts in a post, and the rules for it. The API and imports share them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "feed/post_name.h"

enum {
    CONTENT_TEXT_MAX = 16 * 1024,
    CONTENT_DATA_MAX = 16 * 1024,
    CONTENT_DATA_DEPTH_MAX = 32,
    META_MAX = 1 << 14,
    ACCOUNT_DATA_MAX = 4 * 1024,
};

/* Owns its strings. Each field is NULL or 0 where it was not given. */
struct content {
    char *text;
    char *data; /* a JSON object, in compact form */
    char *key;  /* the app's own name for the post */
    int64_t reply_to;
    int64_t repost_of;
    char *traits; /* see feed/traits.h */
};

/* Parses one JSON document from outside, strictly. NULL on failure; else the caller owns it. */
json_t *content_parse(const char *json, size_t size, struct error *error);

/* The same for an object, with fields_check(). */
json_t *content_parse_object(const char *json, size_t size, const char *const *fields,
                             struct error *error);

/* A hash that is equal for equal JSON, whatever the order of its keys. It is stored. */
int64_t content_fingerprint(const json_t *value);

/* A field with the app's own JSON object, in compact form. `*data` is NULL or for the caller to
 * free. */
bool content_read_data(const json_t *object, const char *field, size_t max_size, char **data,
                       struct error *error);

/* Takes "text", "data" and "key" from an object. A failure leaves nothing. */
bool content_init(struct content *content, const json_t *object, struct error *error);

/* A repost with text or data of its own is a quote. */
static inline bool content_is_plain_repost(const struct content *content)
{
    return content->repost_of != 0 && content->text == NULL && content->data == NULL;
}

void content_fini(struct content *content);

/* A new post. The ids in its content are 0 for links by key, until those are looked up. */
struct draft {
    struct content content;
    struct post_name reply_to;
    struct post_name repost_of;
    bool must_be_held; /* by moderation.hold, which is no part of its fingerprint */
};

/* Takes the content, the traits and the links. A failure leaves nothing; else end with
 * content_fini(). */
bool draft_init(struct draft *draft, const json_t *object, const uint8_t *hash_key,
                struct error *error);

/* Whether it makes a post. A repost loses an empty text and empty data, and so is plain. */
bool draft_settle(struct draft *draft, struct error *error);

/* A hash that is equal for equal drafts, whatever the order of the keys in `data`. It is stored. */
int64_t draft_fingerprint(const struct draft *draft);
