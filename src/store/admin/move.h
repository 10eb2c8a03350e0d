/*
 * Moves shards from one server to another while they are in use. These calls wait for their answer.
 * The caller holds the turn (see migrate.h), and loads the cluster again after each.
 */
#pragma once

#include "base/numbers.h"
#include "base/progress.h"
#include "store/pg/store.h"

/* Owns its shards. */
struct move {
    int64_t version; /* that the map will have; 0 for no move */
    int source;
    int target;
    struct numbers shards;
    int64_t subscription;
    bool switched;  /* the map gives the shards to the target */
    char label[64]; /* the name of its publication, slot and subscription */

    int64_t rows;     /* that were compared */
    int64_t pause_ms; /* the longest for which writes were held */
};

/* The move that has begun and has not been concluded, if any. */
bool move_read(struct store *store, struct move *move, struct error *error);

/*
 * Carries out a move that has its source, target and shards. After a failure it is concluded if the
 * servers allow; if not, `move->version` stays set.
 */
bool move_run(struct store *store, struct move *move, progress_fn *progress, struct error *error);

/* Finishes a move that has passed its hand-over, and undoes any other. Sets `switched`. */
bool move_conclude(struct store *store, struct move *move, progress_fn *progress,
                   struct error *error);
