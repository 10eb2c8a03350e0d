/*
 * Bounds the requests of one kind that are under way, so that under overload those let in finish in
 * time and the rest are refused at once.
 *
 * A fixed number would be too low for a fast database or too high for a slow one. So the limit
 * falls for each request that was slow, and rises for each that was not. The step is a half: with a
 * whole one, nothing would enter while slow requests leave, and the servers would run dry.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LIMITER_MIN = 32
};

struct limiter {
    int64_t most;
    int64_t slow_us;
    double limit;
    int64_t inside;
};

/* A request's permit from a limiter. It starts as zero. */
struct permit {
    struct limiter *limiter;
    int64_t entered_us;
};

struct limiter limiter_make(int64_t most, int64_t slow_us);

/* False if the limiter is full. A permit that is held already stays so. */
bool limiter_acquire(struct limiter *limiter, struct permit *permit, int64_t now_us);

/* Does nothing to a permit that is not held. */
void permit_release(struct permit *permit, int64_t now_us);
