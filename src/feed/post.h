#pragma once

#include "base/buf.h"
#include "feed/content.h"
#include "feed/user.h"

struct counts {
    int64_t likes;
    int64_t replies;
    int64_t reposts; /* with quotes */
};

static inline bool counts_are_zero(const struct counts *counts)
{
    return (counts->likes | counts->replies | counts->reposts) == 0;
}

/* What the users of one server add to a post's counts. */
struct subtotal {
    int64_t node;
    struct counts counts;
};

/* Whose posts a reply stands under. Zero for a post that is no reply, or while it is not known. */
struct thread {
    int64_t parent_author;
    int64_t root_author; /* of the thread's first post */
};

static inline struct thread thread_under(int64_t parent_author, struct thread of_parent)
{
    return (struct thread){parent_author,
                           of_parent.root_author != 0 ? of_parent.root_author : parent_author};
}

/* The users, besides its author, who have a say in how a post shows. */
struct post_links {
    struct thread thread;
    int64_t original_author;
    struct thread original_thread;
};

/* Owns its strings. Zero is "no such post". */
struct post {
    int64_t id;
    int64_t author;
    char *author_name; /* NULL once the post is deleted */
    int64_t created_ms;
    int64_t edited_ms; /* 0 if never */
    bool hidden;
    struct content content;
    struct thread thread;
    bool has_stored_links; /* see store/data/threads.h */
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

/* Adds the members of the JSON for a post that is not deleted, without braces or counts. */
void post_render_stored(const struct post *post, struct buf *out);

/* Adds a comma, and the member for the counts. */
void post_render_counts(const struct counts *counts, bool partial, struct buf *out);

void post_fini(struct post *post);
