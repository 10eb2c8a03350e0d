/*
 * Attachments, and the signed URLs of files. A URL says whose file it is and what holds it, so it
 * can be refused once that is gone. Only an answer that shows the holder signs it.
 */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "feed/user.h"

enum {
    ATTACHMENTS_MAX = 10,
    ALT_SIZE_MAX = 4096,
    URL_MARK =
        1, /* a byte that JSON never has; it stands on both sides of a URL yet to be signed */
};

#define HOLDER_OWNER "owner"
#define HOLDER_POST "post"
#define HOLDER_HIDDEN_POST "hidden" /* as its author or a moderator sees it */

struct holder {
    int64_t owner;
    char kind[16];
    int64_t id;
    int64_t seq;
};

struct file_grant {
    struct holder holder;
    int64_t file;
    int64_t version;
    bool is_thumbnail;
};

/* Whether it is a list of attachments, as given or as stored. NULL is one. */
bool attachments_check(const json_t *list, struct error *error);

/* Adds the member "attachments". It has URLs, yet to be signed, unless `holder` is NULL. */
void attachments_render(const json_t *list, const struct holder *holder, struct buf *out);

/* Adds a comma, and a member with a URL that is yet to be signed. */
void grant_render(const char *member, const struct file_grant *grant, struct buf *out);

struct url_signer {
    uint8_t key[32];
    const char *base; /* what stands before the path */
};

void url_signer_init(struct url_signer *signer, const uint8_t hash_key[USER_HASH_KEY_SIZE],
                     const char *base);

/* Adds the JSON with its URLs signed. They stay the same for half an hour, and last for up to one.
 */
void urls_sign(const struct url_signer *signer, int64_t now_ms, const char *json, size_t size,
               struct buf *out);

/* Completes `grant` from its parameter, and checks the other two. Any may be NULL. */
bool grant_check(const struct url_signer *signer, int64_t now_ms, const char *holder,
                 const char *expires, const char *signature, struct file_grant *grant);
