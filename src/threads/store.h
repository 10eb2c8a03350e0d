#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

/* Sets `ids` to at least the oldest `limit` replies to a post from `first` on, in any order. */
void threads_list_children(struct store *store, int64_t parent, int64_t first, size_t limit,
                           struct numbers *ids, done_fn *done, void *context);
