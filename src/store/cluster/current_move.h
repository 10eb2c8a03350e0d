/* The move of shards that has begun and has not been concluded. */
#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

/* Owns its shards. */
struct move {
    int64_t version; /* that the map will have; 0 for no move */
    int source;
    int target;
    struct numbers shards;
    int64_t subscription;
    bool switched; /* the map gives the shards to the target */

    /* The rest is for whoever carries it out. */
    char label[64];   /* the name of its publication, slot and subscription */
    int64_t rows;     /* that were compared */
    int64_t pause_ms; /* the longest for which writes were held */
};

/* `move` must live until `done`. Its version is 0 if there is none, and after a failure. */
void current_move_read(struct store *store, struct move *move, done_fn *done, void *context);
