#pragma once

#include "base/buf.h"
#include "feed/content.h"
#include "feed/user.h"

/* Owns its strings. Zero is "no such post". */
struct post {
    int64_t id;
    int64_t author;
    char *author_name; /* NULL once the post is deleted */
    int64_t created_ms;
    int64_t edited_ms; /* 0 if never */
    struct content content;
};

static inline bool post_is_deleted(const struct post *post)
{
    return post->author_name == NULL;
}

/* A post as it was first published. It borrows its strings, so it needs no post_fini(). */
struct post post_as_published(int64_t id, struct user *author, const struct content *content);

/* Adds the JSON that clients get for a post that is not deleted. */
void post_render(const struct post *post, struct buf *out);
void post_fini(struct post *post);
