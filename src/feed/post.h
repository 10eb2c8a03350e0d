#pragma once

#include "base/buf.h"
#include "feed/content.h"
#include "feed/user.h"

struct counts {
    int64_t likes;
    int64_t replies;
    int64_t reposts; /* with quotes */
};

/* What one user has done with a post. */
struct reaction {
    bool liked;
    int64_t repost; /* their plain repost of it, or 0 */
};

/* Owns its strings. Zero is "no such post". */
struct post {
    int64_t id;
    int64_t author;
    char *author_name; /* NULL once the post is deleted */
    int64_t created_ms;
    int64_t edited_ms; /* 0 if never */
    bool hidden;
    bool counted; /* it may have counts, which are not stored with it */
    struct counts counts;
    struct content content;
};

/* The text and the data are replaced where they are given. */
struct post_edit {
    struct content content;
    enum choice hidden;
};

static inline bool post_is_deleted(const struct post *post)
{
    return post->author_name == NULL;
}

/* A post as it was first published. It borrows its strings, so it needs no post_fini(). */
struct post post_as_published(int64_t id, struct user *author, const struct content *content);

/* Adds the JSON that clients get for a post that is not deleted. */
void post_render(const struct post *post, struct buf *out);

/* The members of that object, without its braces and its counts. */
void post_render_stored(const struct post *post, struct buf *out);
void post_fini(struct post *post);
