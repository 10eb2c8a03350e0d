/*
 * A feed is a set of sources, and a post names its own: its author, its topics or its group. This
 * says which posts are in a feed. Whether a reader may see them is for visibility.h to say.
 */
#pragma once

#include "base/numbers.h"
#include "feed/post.h"

enum feed_kind {
    /* A process keeps the newest ids of these in memory, and they can be streamed. */
    FEED_HOME,
    FEED_PUBLIC,
    FEED_TOPIC,
    FEED_GROUP,
    FEED_LIST,
    FEED_QUOTES,

    /* These come from an index every time. */
    FEED_REPLIES,
    FEED_AUTHOR,

    /* These are in the order in which their user has chosen the posts. */
    FEED_BOOKMARKS,
    FEED_LIKES,
    FEED_PINS,
};

static inline bool feed_kind_is_cached(enum feed_kind kind)
{
    return kind <= FEED_QUOTES;
}

static inline bool feed_kind_is_chosen(enum feed_kind kind)
{
    return kind >= FEED_BOOKMARKS;
}

/* A feed as a request names it. Zero is the caller's home feed. */
struct feed_name {
    enum feed_kind kind;
    struct user subject;   /* the user, group or list; of a topic, just the number */
    struct post_name post; /* whose quotes or replies it has */
};

/* It borrows its sorted numbers. */
struct feed {
    enum feed_kind kind;
    struct numbers authors; /* of a home feed or a list */
    struct numbers sources; /* the topics and groups of a home feed */
    int64_t only;           /* the one source of any other; for replies, the post */
};

/* Whether that author or source can give the feed a post. */
bool feed_draws_on(const struct feed *feed, int64_t number);

/* The same for any of several, which are sorted. */
bool feed_draws_on_any(const struct feed *feed, const struct numbers *numbers);

enum membership {
    NOT_IN_FEED,
    IN_FEED,
    IN_FEED_IF_PUBLIC, /* see post_is_public() */
};

enum membership feed_membership(const struct feed *feed, int64_t author, bool is_plain_repost,
                                const struct outline *post);
