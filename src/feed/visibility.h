/* Who may see what. It is decided when reading, since a delivery can land after what it raced. */
#pragma once

#include "feed/relation.h"
#include "feed/user.h"

/* A viewer, as they stand to one user. */
struct sight {
    bool is_app;
    bool is_self;
    bool heeds_mutes; /* where the viewer has not asked for this user by name or by post */
    struct relation relation;
    struct standing standing;
};

static inline bool may_see_profile(const struct sight *sight)
{
    return !sight->relation.blocking && !sight->relation.blocked_by;
}

/* The one rule for posts. With neither flag, it says whether any of the user's posts can be seen.
 */
static inline bool may_see_post(const struct sight *sight, bool deleted, bool hidden)
{
    if (deleted || user_state_is_erased(sight->standing.state))
        return false;
    if (sight->is_app)
        return true;
    if (hidden || sight->standing.state == USER_SUSPENDED)
        return false;
    if (!may_see_profile(sight) || (sight->heeds_mutes && sight->relation.muting))
        return false;
    return !sight->standing.is_private || sight->is_self || sight->relation.following;
}

/* Whom a user follows, and who follows them. */
static inline bool may_see_lists(const struct sight *sight)
{
    return sight->is_self || sight->is_app || may_see_post(sight, false, false);
}
