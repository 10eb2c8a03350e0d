#pragma once

#include "base/buf.h"
#include "feed/content.h"
#include "feed/ruling.h"
#include "feed/traits.h"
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

/* What the users of one server add to the count of a reaction, or to that of a poll's option. */
struct tally {
    int64_t node;
    int64_t tag; /* the option, or a reaction_tag() */
    int64_t count;
};

/* Where a reply stands. Zero for a post that is no reply, or while it is not known. */
struct thread {
    int64_t parent_author;
    int64_t root_author; /* of the thread's first post */
    int64_t root;        /* that post; 0 if it was missing from an import */
    bool is_restricted;  /* by that post's audience or group */
    bool is_cut;         /* a post above it is missing, so this is a guess, and is not stored */
};

/* What the rules need to know of a post besides its author. A copy may be cut as its traits may. */
struct outline {
    int64_t reply_to;
    int64_t repost_of;
    struct thread thread;
    struct traits traits;
};

/* That of a reply to the post `id`. */
struct thread thread_under(int64_t id, int64_t author, const struct outline *outline);

/* Stands for the follow of a user, among what a reply in their restricted thread depends on. */
static inline int64_t dependency_on_follow_of(int64_t user)
{
    return user ^ 2;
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
    char *meta; /* a JSON object, or NULL */
    struct thread thread;
    bool has_stored_links; /* see store/data/threads.h */
};

/* What is given is replaced, except that `meta` is merged. It owns that and its content. */
struct post_edit {
    struct content content;
    char *meta;
    const char *reply_policy;
    enum choice hidden;
    struct ruling ruling;
};

static inline bool post_is_deleted(const struct post *post)
{
    return post->author_name == NULL;
}

/* A post as it was first published. It borrows its strings, so it needs no post_fini(). */
struct post post_as_published(int64_t id, struct user *author, const struct content *content);

void post_outline(const struct post *post, struct outline *outline);

/* Adds the members of the JSON for a post that is not deleted, without braces or counts. */
void post_render_stored(const struct post *post, struct buf *out);

/* Adds that member and a comma, if it has any. Their URLs are yet to be signed. */
void post_render_attachments(const struct post *post, bool with_urls, struct buf *out);

/* Adds a comma, and the member for the counts but for its closing brace. */
void post_render_counts(const struct counts *counts, bool partial, struct buf *out);

void post_fini(struct post *post);
