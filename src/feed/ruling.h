/*
 * A ruling is who has hidden a post, suspended a user or the like, and why. It goes into the commit
 * that does so, which reports it as an act.
 */
#pragma once

#include "feed/user.h"

enum {
    REASON_MAX = 1024
};

struct ruling {
    struct user by;  /* zero for the app */
    const char *key; /* the name of the server key, or NULL */
    char reason[REASON_MAX + 1];
    int64_t until_ms;    /* of a suspension; 0 for no end */
    bool is_of_group;    /* its maker moderates only that */
    bool holds_a_change; /* it is no moderator's, but the setting moderation.hold */
};

/* As store/schema/routines/acts.sql reads it, or NULL for NULL. Free it. */
char *ruling_to_json(const struct ruling *ruling);
