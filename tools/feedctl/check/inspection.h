/* Checks feeds against PostgreSQL, with no false alarm while writes go on. */
#pragma once

#include "feedctl/check/api.h"
#include "feedctl/check/difference.h"
#include "feedctl/check/feed_option.h"

enum verdict {
    VERDICT_OPEN, /* to be checked */
    VERDICT_EXACT,
    VERDICT_DIFFERENT,
    VERDICT_CHANGING, /* it differed each time, but writes can explain that */
};

struct checked_feed {
    struct user user;
    enum verdict verdict;
    struct difference difference; /* the last one that was confirmed; the caller frees it */
    bool repaired;                /* its timeline has been deleted */
};

struct inspection {
    struct api *api;
    struct feed_option feed;
    int64_t depth;
    struct checked_feed *feeds;
    size_t count;
};

/* Gives a verdict on each open feed, as every live API process serves it. */
bool inspection_run(struct ctl *ctl, struct inspection *inspection, struct error *error);
