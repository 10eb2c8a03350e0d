/* The end of a move's switch. Anyone may run it, at any time and any number of times. */
#pragma once

#include "store/pg/store.h"

/* If a source has handed shards over, has the target take them, and then changes the map. */
void switch_finish(struct store *store, done_fn *done, void *context);
