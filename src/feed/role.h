/* How a user stands to a group. Whether they are a member is an entry, and the rest is a role. */
#pragma once

#include "base/status.h"

/* The numbers are part of the stored format. */
enum role {
    ROLE_UNSTATED = -1, /* in a request: to be in the group, with the role that they have */
    ROLE_NONE = 0,
    ROLE_MEMBER = 1, /* never stored */
    ROLE_MODERATOR = 2,
    ROLE_BANNED = 3,
    ROLE_REQUESTED = 4,
};

/* Who changes a role. */
enum role_changer {
    CHANGER_USER = 0,      /* themselves */
    CHANGER_MODERATOR = 1, /* who cannot make a member of one who has not asked */
    CHANGER_APP = 2,
};

enum {
    JOIN_REQUESTS_MAX = 1000,
};

const char *role_name(enum role role);

/* Takes the roles from ROLE_MEMBER up to `last`. `name` may be NULL, which is an error. */
bool role_parse(const char *name, enum role last, enum role *role, struct error *error);
