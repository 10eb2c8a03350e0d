/* The batches of a staged import, on the home server. */
#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

/* In the order in which they run. They are part of the stored format. */
enum import_stage {
    IMPORT_FOLLOWS = 1,  /* numbers: see add_sides() in batches.c; json: names */
    IMPORT_BODIES = 2,   /* json: the posts. They come first, so that none is listed without one */
    IMPORT_POSTS = 3,    /* json: their keys and their entries in the author index */
    IMPORT_READERS = 4,  /* numbers: the users whose timelines go */
    IMPORT_AUTHORS = 5,  /* the same, and their followers' go too */
    IMPORT_EVERYONE = 6, /* every timeline goes */
};

/* Zero is none. */
struct import_batch {
    int64_t serial;
    enum import_stage stage;
    int shard;
    struct numbers numbers;
    char *json;
    bool taken_over; /* someone other than the feedctl that staged it has worked on the import */
};

void import_batch_fini(struct import_batch *batch);

struct import_tally {
    int64_t batches;
    int64_t follows;
    int64_t sides; /* a follow has two */
    bool has_follows;
};

/* Claims the import if there is one, and it is overdue or the claim is `forced`. */
void import_take_over(struct store *store, bool forced, bool *taken, done_fn *done, void *context);

/* Deletes `batch`, and replaces it with the next for the server `node` in the present stage. */
void import_next_batch(struct store *store, int node, struct import_batch *batch, done_fn *done,
                       void *context);

/* For the first three stages. */
void import_write_batch(struct store *store, const struct import_batch *batch,
                        struct import_tally *tally, done_fn *done, void *context);

/* Ends the import, unless there are `more` batches. */
void import_end(struct store *store, bool *more, done_fn *done, void *context);
