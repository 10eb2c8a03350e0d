/* The entries of a server's change log. The kinds are part of the stored format. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Parts number their own from CHANGE_OF_PARTS. Those are about a user; see key_of_part(). */
enum change_kind {
    CHANGE_SEVERAL = 0,        /* no entry itself: a row that has them all in `sources` */
    CHANGE_PULLED = 1,         /* a post that readers are to pull */
    CHANGE_BODY = 2,           /* an edit, a deletion or a hiding */
    CHANGE_PUSHED = 3,         /* a post that is on its way to timelines */
    CHANGE_RELATIONS = 4,      /* those of the user; in place of a post, the other user */
    CHANGE_PENDING = 5,        /* counts and readers' state, in columns of their own */
    CHANGE_ACCOUNT_STATUS = 6, /* that of the user; in place of a post, their enum user_state */
    CHANGE_AUTHOR_LOST = 7,    /* as CHANGE_RELATIONS, where a follow has ended or is muted */
    CHANGE_RESTRICTED = 8,     /* as CHANGE_ACCOUNT_STATUS, where it hides the user's posts */
    CHANGE_UNLISTED = 9,       /* a post that goes to no follower */
    CHANGE_IMPORTED = 10,      /* posts have joined the past */

    /* These follow the entry of a post or of its body, with one of its sources in place of the
     * user. */
    CHANGE_SOURCE_POST = 11, /* a topic or a group */
    CHANGE_QUOTE = 12,
    CHANGE_SOURCE_BODY = 13,

    CHANGE_RELEASED = 14, /* a held post; it is repeated for each of its sources */
    CHANGE_COUNTS = 15,   /* of the post, or of all if that is 0; only the change ring has these */
};

enum {
    CHANGE_OF_PARTS = 16
};

struct change {
    enum change_kind kind;
    int64_t user; /* the author, where there is a post */
    int64_t post;
};

/* In the order of their commits. */
struct changes {
    struct change *items;
    size_t count;
};
