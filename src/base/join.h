/*
 * Waits for several pieces of asynchronous work on one loop:
 *
 *     join_init(&op->join, on_all_done, op);
 *     for (...)
 *         start_piece(..., join_done, join_add(&op->join));
 *
 * There must be at least one piece. Only the last may complete inside the call that starts it,
 * unless the caller holds a piece of its own meanwhile.
 */
#pragma once

#include <stddef.h>

#include "base/status.h"

struct join {
    size_t waiting;
    struct error error; /* the first failure, which is what `done` gets */
    done_fn *done;
    void *context;
};

void join_init(struct join *join, done_fn *done, void *context);

/* One that is freed when it is done. */
struct join *join_new(done_fn *done, void *context);

/* Counts one more piece, and returns the context for its join_done(). */
void *join_add(struct join *join);
void join_done(void *context, const struct error *error);
