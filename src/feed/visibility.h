/* Who may see what. It is decided when reading, since a delivery can land after what it raced. */
#pragma once

#include "feed/relation.h"
#include "feed/user.h"

/* A viewer, as they stand to one user. */
struct access {
    bool is_app;
    bool is_self;
    bool heeds_mutes; /* where the viewer has not asked for this user by name or by post */
    struct relation relation;
    struct account_status account_status;
};

static inline bool may_see_profile(const struct access *access)
{
    return !access->relation.blocking && !access->relation.blocked_by;
}

/* The one rule for posts. With neither flag, it says whether any of the user's posts can be seen.
 */
static inline bool may_see_post(const struct access *access, bool deleted, bool hidden)
{
    if (deleted || user_state_is_erased(access->account_status.state))
        return false;
    if (access->is_app)
        return true;
    if (hidden || access->account_status.state == USER_SUSPENDED)
        return false;
    if (!may_see_profile(access) || (access->heeds_mutes && access->relation.muting))
        return false;
    return !access->account_status.is_private || access->is_self || access->relation.following;
}

/* Whom a user follows, and who follows them. */
static inline bool may_see_lists(const struct access *access)
{
    return access->is_self || access->is_app || may_see_post(access, false, false);
}
