/*
 * What a feed should be, by a plain join that shares no query and no rule with the service. These
 * calls wait for their answer.
 */
#pragma once

#include "feed/feed.h"
#include "store/pg/store.h"

/* Fills in the name of `user->number`, which stays empty for a user who was never stored. */
bool reference_read_name(struct store *store, struct user *user, struct error *error);

struct reference_feed {
    int64_t reader;
    enum feed_kind kind; /* up to FEED_LIST */
    int64_t number;      /* of the topic, group or list */
};

/* Adds the feed's newest `depth` ids up to `highest`, and sorts them. */
bool reference_read_feed(struct store *store, const struct reference_feed *feed, int64_t highest,
                         int64_t depth, struct numbers *ids, struct error *error);

/* The id of the last change to what `reader` follows, mutes or blocks, or 0. */
bool reference_read_last_change(struct store *store, int64_t reader, int64_t *id,
                                struct error *error);
