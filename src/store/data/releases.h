/* The posts that a poll has passed while they were held, and that have been released since. */
#pragma once

#include "feed/feed.h"
#include "store/pg/store.h"

struct release_query {
    const struct requester *requester;
    const struct feed *feed;
    int64_t since;   /* they were held at this id */
    int64_t through; /* and released by this one */
    int64_t before;  /* their own ids are below this */
    size_t limit;
};

/* Sets `posts` to the newest that may be in the feed, newest first. It asks every server. */
void releases_list(struct store *store, const struct release_query *query, struct numbers *posts,
                   done_fn *done, void *context);
