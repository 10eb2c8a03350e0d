/* What was to end at a time that has come. */
#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

enum lapse_kind {
    LAPSE_POST = 1,
    LAPSE_MUTE = 2,
    LAPSE_MUTED_WORDS = 3,
    LAPSE_SUSPENSION = 4,
};

/* Adds kind, user, target ... for up to `limit` of each kind on one server. */
void lapses_list(struct store *store, int node, size_t limit, struct numbers *due, done_fn *done,
                 void *context);
