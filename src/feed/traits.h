/*
 * What a post may have besides its text, data and links: topics, mentions, an audience and so on.
 *
 * They are stored as one JSON object, or as NULL if there are none. Its member "shown" has the
 * fields that clients get. The others have the same as numbers, for the rules and for SQL, and
 * outlast the post's deletion. That form is part of the stored format.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/status.h"

enum {
    TOPICS_MAX = 10,
    MENTIONS_MAX = 50,
    LINKS_MAX = 10,
    POLL_OPTIONS_MAX = 10,
    POLL_OPTION_SIZE_MAX = 1024,
};

enum audience {
    AUDIENCE_PUBLIC,
    AUDIENCE_FOLLOWERS, /* and those mentioned */
    AUDIENCE_MENTIONED,
};

enum reply_policy {
    REPLIES_FROM_EVERYONE,
    REPLIES_FROM_FOLLOWERS, /* and those mentioned */
    REPLIES_FROM_MENTIONED,
    REPLIES_FROM_NOBODY,
};

/* Zero is a post that has none. A copy needs only the first traits_size() bytes. */
struct traits {
    int64_t group;
    int64_t expires_ms;
    int64_t closes_ms; /* of its poll */
    int64_t released;  /* the id at which it was, if it was held */
    uint8_t audience;
    uint8_t reply_policy;
    uint8_t option_count;
    uint8_t source_count;
    uint8_t mention_count;
    bool has_attachments;
    bool is_comment;
    bool is_unreleased;         /* it was held from its start, and has not shown yet */
    bool is_detached;           /* from its thread */
    bool has_restricted_thread; /* as an export says, for a reply whose first post may be missing */
    int64_t numbers[TOPICS_MAX + MENTIONS_MAX]; /* its sources, and then the mentioned users */
};

#define TRAIT_FIELDS                                                                             \
    "topics", "mentions", "audience", "comment", "group", "reply_policy", "expires_at", "links", \
        "poll"

/*
 * Takes those fields, "attachments", "held", and the three that only an export has. `*stored` is
 * NULL or for the caller to free.
 */
bool traits_read(char **stored, const json_t *object, const uint8_t *hash_key, struct error *error);

/* For a reply, which stays in the group of its parent. It replaces `*stored`. */
bool traits_set_group(char **stored, const char *group, const uint8_t *hash_key,
                      struct error *error);

/* As if the post had come with "held". It replaces `*stored`. */
void traits_set_held(char **stored);

/* Sets `*policy` to a static name, or to NULL if the field is absent. */
bool traits_read_reply_policy(const json_t *object, const char **policy, struct error *error);

/* These three take NULL too. */
void traits_decode(struct traits *traits, const char *stored);
json_t *traits_shown(const char *stored);

/* Adds each field after a comma. A poll comes last, so that its votes can be added. */
void traits_render(const char *stored, struct buf *out);

static inline size_t traits_size(const struct traits *traits)
{
    return offsetof(struct traits, numbers) +
           (size_t)(traits->source_count + traits->mention_count) * sizeof *traits->numbers;
}

/* Such a post is not among its author's own: it is on no profile, and goes to no follower. */
static inline bool traits_are_unlisted(const struct traits *traits)
{
    return traits->is_comment || traits->group != 0;
}

/* Whether they keep the post, and the replies below it, from some. */
static inline bool traits_restrict(const struct traits *traits)
{
    return traits->audience != AUDIENCE_PUBLIC || traits->group != 0;
}

static inline const int64_t *traits_mentions(const struct traits *traits)
{
    return traits->numbers + traits->source_count;
}

bool traits_mention(const struct traits *traits, int64_t user);
