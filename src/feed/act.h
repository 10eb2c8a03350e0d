/*
 * An act is something that has just happened, such as a like. The commit that does it reports it to
 * the parts that listen; store/schema/routines/acts.sql has how. An import reports only
 * suspensions.
 */
#pragma once

#include <stdint.h>

/* The numbers are part of the stored format, and stay below 63. */
enum act_kind {
    ACT_POST_CREATED = 1,
    ACT_POST_EDITED = 2,
    ACT_POST_DELETED = 3,
    ACT_POST_HIDDEN = 4,
    ACT_POST_SHOWN = 5,
    ACT_LIKE_CREATED = 6,
    ACT_LIKE_DELETED = 7,
    ACT_REACTION_CREATED = 8,
    ACT_REACTION_DELETED = 9,
    ACT_FOLLOW_CREATED = 10,
    ACT_FOLLOW_DELETED = 11,
    ACT_FOLLOW_REQUEST_CREATED = 12,
    ACT_FOLLOW_REQUEST_DELETED = 13,
    ACT_FOLLOW_REQUEST_ACCEPTED = 14,
    ACT_NOTIFICATION_CREATED = 15,
    ACT_POST_LINKED = 16, /* also for a new post, if it replies, reposts or mentions */
    ACT_POST_HELD = 17,   /* in place of those two, which wait for its release */
    ACT_REPORT_CREATED = 18,
    ACT_JOIN_REQUEST_CREATED = 19,
    ACT_RULING = 20, /* see feed/ruling.h */
    ACT_MESSAGE_CREATED = 21,
    ACT_SUSPENSION_CHANGED = 22, /* it has begun or ended, even by an import */
    ACT_KINDS,
};

/* A set of kinds has a bit for each. */
static inline int64_t act_bit(int kind)
{
    return INT64_C(1) << kind;
}
