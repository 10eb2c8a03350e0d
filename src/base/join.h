/*
 * Waits for several pieces of asynchronous work on one loop:
 *
 *     join_init(&op->join, on_all_done, op);
 *     for (...)
 *         start_piece(..., join_done, join_add(&op->join));
 *
 * No piece may complete inside the call that starts it, and there must be at least one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

struct join {
    size_t waiting;
    struct error error; /* the first failure, which is what `done` gets */
    done_fn *done;
    void *context;
    bool frees_itself;
};

void join_init(struct join *join, done_fn *done, void *context);

/* One that is freed when it is done. */
struct join *join_new(done_fn *done, void *context);

/* Counts one more piece, and returns the context for its join_done(). */
void *join_add(struct join *join);
void join_done(void *context, const struct error *error);
