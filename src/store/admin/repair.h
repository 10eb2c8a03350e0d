/* Repairs the servers after a restore. These calls wait for their answer, and can be repeated. */
#pragma once

#include "store/admin/crosscheck.h"

/* Raises every clock to the highest, so that new versions win over all that any server holds. */
bool repair_align_clocks(struct store *store, struct error *error);

/* Runs each part's `after_restore`. */
bool repair_tell_parts(struct store *store, struct error *error);

/* Adds to `*repaired` the number of mismatches that it has removed. */
bool repair_shard(struct store *store, enum crosscheck check, int shard, int64_t *repaired,
                  struct error *error);

/* Invalidates every timeline, and every process's caches. */
bool repair_invalidate_caches(struct store *store, struct error *error);
