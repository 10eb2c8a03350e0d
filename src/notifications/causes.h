/* Turns what has happened, as the queue has it, into one piece of news for each group. Pure. */
#pragma once

#include "notifications/group.h"

struct cause {
    int64_t type;
    int64_t recipient; /* 0 until it is known that it is the author of `about` */
    int64_t about;
    int64_t subject; /* where the type and the others do not give it */
    int64_t actor;
    int64_t since;    /* 0 where something has ended, or has come back */
    int64_t noted_us; /* by the clock of its server */
    bool is_repeat;   /* it may have been delivered already */
    int64_t group;    /* causes_gather() sets it */
};

/* Without members, it says only that the recipient's notifications may have changed. */
struct news {
    int64_t recipient;
    struct group group; /* its members are the latest of those who have come */
    int64_t since;      /* of the earliest of all those */
    int64_t noted_us;
    bool is_repeat; /* all of its causes are */
    const struct cause *causes;
    size_t cause_count;
};

/*
 * Sorts the causes, and returns the news, oldest first, for the caller to free. It leaves out what
 * users have done to themselves.
 */
struct news *causes_gather(struct cause *causes, size_t count, size_t *news_count);
