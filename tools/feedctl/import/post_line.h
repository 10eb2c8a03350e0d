/* Reads one post from a line of JSON. Pure. */
#pragma once

#include "feed/content.h"
#include "feedctl/import/line_fields.h"

enum {
    POST_DIGEST_SIZE = 16
};

struct post_line {
    char author[USER_NAME_MAX + 1];
    struct content content;
    int64_t created_ms; /* 0 where it is not given */

    /* Only a record has these. Its content has no links until they are resolved. */
    int64_t id;
    int64_t edited_ms;
    bool hidden;
    struct post_ref reply_to;
    struct post_ref repost_of;
};

static inline bool post_line_is_plain_repost(const struct post_line *post)
{
    return post->content.text == NULL && post->content.data == NULL;
}

/* A failure leaves nothing; otherwise end with post_line_fini(). */
bool post_line_parse(struct post_line *post, const struct line *line, struct error *error);

/* The same for the object of a record, which it may alter. */
bool post_line_take_record(struct post_line *post, json_t *object, struct error *error);
void post_line_fini(struct post_line *post);

/*
 * What makes two lines the same post: the author and the key or the id or, without either, the
 * author, text, data, time and links, however they were spelled. It is part of the stored format.
 */
void post_line_digest(const struct post_line *post, uint8_t digest[POST_DIGEST_SIZE]);

/*
 * The key that a post without one is stored under, where `repeat` lines before it had the same
 * digest. It starts with a space, as the app's own keys cannot. Free it.
 */
char *post_line_stand_in_key(const struct post_line *post, int64_t repeat);
