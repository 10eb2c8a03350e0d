/* Gives back the space of chunks that nobody uses. */
#pragma once

#include "service/worker/chore.h"

chore_fn collect_chunks;

/* Passes the store's mark on after a restart, and says if it cannot, even while there is no waste.
 */
chore_fn watch_ownership;

void collector_write_metrics(struct buf *out);
