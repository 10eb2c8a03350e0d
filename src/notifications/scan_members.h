/* Lists and counts the members of a group that a recipient is shown, however many it has. */
#pragma once

#include "notifications/filter_groups.h"

#define MEMBERS_START ((struct member){INT64_MAX, .user = INT64_MAX})

/* The caller sets the first group of fields. */
struct member_scan {
    struct member first; /* the position to start from */
    struct member *members;
    size_t wanted; /* they have room for so many */
    bool counts;   /* all, from the start */

    size_t found;
    int64_t count;
    bool is_passing; /* it has left out somebody for their account's status, which may change */
};

/* For a group that is not single, and a recipient who has a follow set. */
void scan_members(struct service *service, const struct recipient *recipient,
                  const struct group *group, struct member_scan *scan, done_fn *done,
                  void *context);
