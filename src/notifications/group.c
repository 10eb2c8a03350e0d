#include "notifications/group.h"

#include <xxhash.h>

#include "base/buf.h"
#include "feed/id.h"

static const char *const names[] = {
    [NOTIFY_LIKE] = "like",
    [NOTIFY_REACTION] = "reaction",
    [NOTIFY_REPOST] = "repost",
    [NOTIFY_REPLY] = "reply",
    [NOTIFY_QUOTE] = "quote",
    [NOTIFY_MENTION] = "mention",
    [NOTIFY_FOLLOW] = "follow",
    [NOTIFY_FOLLOW_REQUEST] = "follow_request",
    [NOTIFY_FOLLOW_ACCEPTED] = "follow_accepted",
};

const char *notification_type_name(int64_t type)
{
    return type <= NOTIFY_BUILT_IN ? names[type] : NULL;
}

int64_t notification_type_number(const uint8_t *hash_key, const char *name)
{
    for (int type = NOTIFY_LIKE; type <= NOTIFY_BUILT_IN; type++)
        if (strcmp(name, names[type]) == 0)
            return type;
    return (user_number(hash_key, name, strlen(name)) & INT64_MAX) | INT64_C(1) << 62;
}

int64_t member_time_ms(int64_t type, const struct member *member)
{
    return type == NOTIFY_LIKE ? member->since / 1000 : id_time_ms(member->since);
}

int members_latest_first(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    if (a->since != b->since)
        return a->since < b->since ? 1 : -1;
    return (a->user < b->user) - (a->user > b->user);
}

const struct error *no_such_notification(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such notification"};
    return &error;
}

int64_t group_id(int64_t recipient, int64_t type, int64_t subject)
{
    char key[3 * sizeof(int64_t)];
    be64_store(key, recipient);
    be64_store(key + 8, type == NOTIFY_QUOTE || type == NOTIFY_MENTION ? NOTIFY_REPLY : type);
    be64_store(key + 16, subject);
    return (int64_t)(XXH3_64bits(key, sizeof key) >> 1);
}

const struct notice *group_current_notice(const struct group *group)
{
    for (size_t i = 0; group->member_count > 0 && i < group->notice_count; i++)
        if (group->notices[i].since <= group->members[0].since)
            return &group->notices[i];
    return NULL;
}

bool member_is_shown(int64_t type, enum senders senders, const struct member *member,
                     const struct access *access)
{
    if (senders == FROM_NOBODY || member->user == 0)
        return senders != FROM_NOBODY;
    if (access->is_self || access->account_status.state != USER_ACTIVE || access->relation.muting ||
        !may_see_profile(access))
        return false;
    bool must_be_followed = senders == FROM_FOLLOWING || type == NOTIFY_FOLLOW_ACCEPTED ||
                            (type == NOTIFY_REPOST && access->account_status.is_private);
    return access->relation.following || !must_be_followed;
}
