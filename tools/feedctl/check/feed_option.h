/* The option --feed, which names a feed by the path of its route. */
#pragma once

#include "feed/feed.h"
#include "feed/phrase.h"
#include "feedctl/cli/ctl.h"

/* Zero is the home feed. */
struct feed_option {
    enum feed_kind kind;
    const char *folder; /* the path's first segment, if the feed has a name */
    char name[PHRASE_SIZE_MAX + 1];
    int64_t number; /* of that topic, group or list */
};

#define FEED_OPTION                                                                \
    {                                                                              \
        "feed", "PATH", "another feed than the home feed, such as /topics/c/posts" \
    }

bool feed_option_read(const struct ctl *ctl, struct feed_option *feed, struct error *error);
