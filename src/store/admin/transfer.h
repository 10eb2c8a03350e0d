/* The part of a move that can fail and be undone, and the switch that ends it. For move.c. */
#pragma once

#include "base/progress.h"
#include "store/admin/session.h"
#include "store/cluster/current_move.h"

enum {
    STEP_TIMEOUT_MS = 60 * 1000,
    BULK_TIMEOUT_MS = 6 * 3600 * 1000, /* for a statement that goes through whole shards */
};

bool transfer(struct store *store, struct move *move, progress_fn *progress, struct error *error);
