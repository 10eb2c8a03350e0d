/* How two users stand to each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The first three are also positions in SQL's ARRAY[following, muting, blocking]. */
enum relation_kind {
    RELATION_FOLLOWING = 1,
    RELATION_MUTING = 2,
    RELATION_BLOCKING = 3,
    RELATION_FOLLOWED_BY = 4,
    RELATION_ALL = 5, /* what an erasure ends: the first three, and the other's follow */
};

/* As seen by one of the two. */
struct relation {
    bool following;
    bool followed_by;
    bool muting;
    bool blocking;
    bool blocked_by;
};

/* A position in a list of related users, which is ordered by when each relation began. */
struct list_position {
    int64_t since;
    int64_t user;
};
