/*
 * The rules of notifications. A notification is a group: all that has happened of one type to one
 * subject, such as the likes of a post. Its members are those who did it.
 *
 * The recipient's shard keeps only the group's last few notices, each of which says that members
 * have come. Who they are is read from the likes or follows themselves. So a group needs no write
 * to lose a member, and one write can stand for thousands of new ones.
 */
#pragma once

#include "feed/visibility.h"

/* The numbers are part of the stored format. A type of the app's has a hash of its name. */
enum notification_type {
    NOTIFY_LIKE = 1,
    NOTIFY_REACTION = 2,
    NOTIFY_REPOST = 3,
    NOTIFY_REPLY = 4, /* of these three, a post gives a user only the first that applies */
    NOTIFY_QUOTE = 5,
    NOTIFY_MENTION = 6,
    NOTIFY_FOLLOW = 7,
    NOTIFY_FOLLOW_REQUEST = 8,
    NOTIFY_FOLLOW_ACCEPTED = 9,
    NOTIFY_BUILT_IN = 9,
};

enum {
    NOTICES_MAX = 8, /* beyond these, a group's earlier ones are merged */
    MEMBERS_HELD = 4,
    MEMBERS_NAMED = 3,
    UNSEEN_MAX = 100,
    LATE_MS = 700, /* a cause that has waited so long may have outdated a cached badge */
    DAY_MS = 86400000,
};

/* NULL for a type of the app's. */
const char *notification_type_name(int64_t type);
int64_t notification_type_number(const uint8_t *hash_key, const char *name);

/* The subject of these is that post. Of a follow it is the day, and of a request the other user. */
static inline bool type_has_post(int64_t type)
{
    return type <= NOTIFY_MENTION;
}

/* Such a group has one member, whom its notice names. */
static inline bool type_is_single(int64_t type)
{
    return (type >= NOTIFY_REPLY && type <= NOTIFY_MENTION) || type == NOTIFY_FOLLOW_ACCEPTED;
}

struct member {
    int64_t since; /* microseconds for a like, and otherwise an id */
    int64_t user;  /* 0 where the app has named no actor */
    bool is_private;
};

int64_t member_time_ms(int64_t type, const struct member *member);

/* For qsort(). */
int members_latest_first(const void *left, const void *right);

struct notice {
    int64_t position; /* an id of the recipient's server */
    int64_t since;    /* of the earliest member that it tells of */
    bool is_read;
};

struct group {
    int64_t id;
    int64_t type;
    int64_t subject;
    size_t notice_count;
    struct notice notices[NOTICES_MAX]; /* latest first, as are the members */
    size_t member_count;
    struct member members[MEMBERS_HELD];
    bool has_more_members;
};

const struct error *no_such_notification(void);

/* It is part of the stored format. */
int64_t group_id(int64_t recipient, int64_t type, int64_t subject);

/*
 * The notice that gives a group its place, and so decides whether it is seen: the latest one that
 * is not later than its latest member. NULL if the group does not show.
 */
const struct notice *group_current_notice(const struct group *group);

/* From whom a user wants one type. */
enum senders {
    FROM_EVERYONE,
    FROM_FOLLOWING,
    FROM_NOBODY,
};

/* The one rule for members. `access` is that of the recipient to the member. */
bool member_is_shown(int64_t type, enum senders senders, const struct member *member,
                     const struct access *access);
