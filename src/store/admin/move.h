/*
 * Moves shards from one server to another while they are in use. These calls wait for their answer.
 * The caller holds the admin lock, and loads the cluster again after each.
 */
#pragma once

#include "base/progress.h"
#include "store/cluster/current_move.h"

/* Waits for current_move_read(), and sets the label. A failure leaves `move` as it was. */
bool move_read(struct store *store, struct move *move, struct error *error);

/*
 * Carries out a move that has its source, target and shards. After a failure it is concluded if the
 * servers allow; if not, `move->version` stays set.
 */
bool move_run(struct store *store, struct move *move, progress_fn *progress, struct error *error);

/* Finishes a move that has passed its hand-over, and undoes any other. Sets `switched`. */
bool move_conclude(struct store *store, struct move *move, progress_fn *progress,
                   struct error *error);

/* Fails if a move was interrupted. */
bool move_check_none(struct store *store, struct error *error);
