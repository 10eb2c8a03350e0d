/* Who may see what. It is decided when reading, since a delivery can land after what it raced. */
#pragma once

#include "feed/relation.h"
#include "feed/traits.h"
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
    PLACE_FEED,     /* among the posts of many authors */
    PLACE_EMBEDDED, /* inside a post in either of the last two */
};

/* Whom a post is for, as that concerns the viewer. */
struct reach {
    enum audience audience;
    bool is_mentioned;
};

/* The viewer and a post's group. Zero for a post that is in none. */
struct group_access {
    bool exists;
    bool is_member;
    struct account_status account_status;
};

struct post_facts {
    enum place place;
    bool in_feed; /* itself, or embedded */
    bool deleted;
    bool expired;
    bool hidden;
    bool is_unreleased;    /* and so was never seen */
    bool wants_own_hidden; /* the viewer does */
    bool has_muted_words;
    struct access author;
    struct reach reach;
    struct group_access group;

    /* These stay zero unless it is a reply. */
    bool is_comment;
    bool is_detached;
    struct access parent_author;
    struct access root_author; /* of the thread's first post */
    struct reach root_reach;
    bool author_is_unwelcome; /* one of those two blocks them */
};

/* The rule that decides, in the order in which they are tried. */
enum verdict {
    VERDICT_SHOWN,
    VERDICT_UNKNOWN, /* there is no such post, or some facts could not be had */
    VERDICT_DELETED,
    VERDICT_EXPIRED,
    VERDICT_HIDDEN,
    VERDICT_SUSPENDED,
    VERDICT_BLOCKED,
    VERDICT_MUTED,
    VERDICT_NOT_FOLLOWED, /* these two are for feed.h to say */
    VERDICT_NOT_IN_FEED,
    VERDICT_PRIVATE_GROUP,
    VERDICT_PRIVATE,
    VERDICT_AUDIENCE,
    VERDICT_PRIVATE_THREAD,
    VERDICT_THREAD_AUDIENCE,
    VERDICT_DETACHED,
    VERDICT_UNWELCOME,
    VERDICT_MUTED_WORDS,
    VERDICT_REPLY_TO_BLOCKED,
    VERDICT_REPLY_TO_MUTED,
};

/* The one rule for posts. A plain repost also needs its original to be shown. */
enum verdict judge_post(const struct post_facts *facts);

/*
 * Whether a stream need not, and so must not, say what becomes of a post: the viewer could never
 * see it, or has lost it with its author or group. Not all streams hear of an author who turns
 * private.
 */
bool post_is_withheld(const struct post_facts *facts, bool heeds_privacy);

/* Only such a post reaches topics and the public feed, or can be reposted. */
bool post_is_public(const struct post_facts *facts);

/* Whether a post's policy lets the viewer reply to it, or below it if it is its thread's first. */
bool may_reply(enum reply_policy policy, const struct access *author, bool is_mentioned);

static inline bool may_see_group(const struct group_access *group)
{
    return !group->account_status.is_private || group->is_member;
}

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
