/* Mends the servers after a restore. These calls wait for their answer, and can be repeated. */
#pragma once

#include "store/admin/crosscheck.h"

/* Raises every clock to the highest, so that new versions win over all that any server holds. */
bool mend_align_clocks(struct store *store, struct error *error);

/* Adds to `*mended` the number of mismatches that it has removed. */
bool mend_shard(struct store *store, enum crosscheck check, int shard, int64_t *mended,
                struct error *error);

/* Voids every timeline, and has every process forget all that it holds. */
bool mend_void_caches(struct store *store, struct error *error);
