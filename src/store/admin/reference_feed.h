/*
 * What a feed should be, by a plain join that shares no query and no rule with the service. These
 * calls wait for their answer.
 */
#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

/* Fills in the name of `user->number`, which stays empty for a user who was never stored. */
bool reference_read_name(struct store *store, struct user *user, struct error *error);

/* Adds the newest `depth` ids up to `highest` in the home feed of `user`, and sorts them. */
bool reference_read_feed(struct store *store, int64_t user, int64_t highest, int64_t depth,
                         struct numbers *ids, struct error *error);

/* The id of the last change to what `reader` follows, mutes or blocks, or 0. */
bool reference_read_last_change(struct store *store, int64_t reader, int64_t *id,
                                struct error *error);
