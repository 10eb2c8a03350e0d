/* Who may see what. It is decided when reading, since a delivery can land after what it raced. */
#pragma once

#include "feed/relation.h"
#include "feed/user.h"

/* A viewer, as they stand to one user. */
struct access {
    bool is_app;
    bool is_self;
    struct relation relation;
    struct account_status account_status;
};

/* Where a post would show. */
enum place {
    PLACE_ALONE,    /* the viewer has asked for it, or for its author */
    PLACE_THREAD,   /* among the replies to a post */
    PLACE_HOME,     /* in the viewer's home feed */
    PLACE_EMBEDDED, /* as an original, in either of the last two */
};

struct post_facts {
    enum place place;
    bool in_home_feed; /* itself, or embedded */
    bool deleted;
    bool hidden;
    struct access author;

    /* These stay zero unless it is a reply. */
    struct access parent_author;
    struct access root_author; /* of the thread's first post */
    bool author_is_unwelcome;  /* one of those two blocks them */
};

/* The rule that decides. */
enum verdict {
    VERDICT_SHOWN,
    VERDICT_UNKNOWN, /* there is no such post, or some facts could not be had */
    VERDICT_DELETED,
    VERDICT_HIDDEN,
    VERDICT_SUSPENDED,
    VERDICT_BLOCKED,
    VERDICT_MUTED,
    VERDICT_NOT_FOLLOWED,
    VERDICT_PRIVATE,
    VERDICT_PRIVATE_THREAD,
    VERDICT_UNWELCOME,
    VERDICT_REPLY_TO_BLOCKED,
    VERDICT_REPLY_TO_MUTED,
};

/* The one rule for posts. A plain repost also needs its original to be shown. */
enum verdict judge_post(const struct post_facts *facts);

/* Its name for programs, and a clause for people. */
struct verdict_text {
    const char *name;
    const char *reason;
};

struct verdict_text verdict_describe(enum verdict verdict);

static inline bool may_see_profile(const struct access *access)
{
    return !access->relation.blocking && !access->relation.blocked_by;
}

/* Whether any of the user's posts can be seen. */
static inline bool may_see_posts(const struct access *access)
{
    return judge_post(&(struct post_facts){.author = *access}) == VERDICT_SHOWN;
}

/* Whom a user follows, and who follows them. */
static inline bool may_see_lists(const struct access *access)
{
    return access->is_self || access->is_app || may_see_posts(access);
}
