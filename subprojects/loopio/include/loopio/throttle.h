/*
 * Runs a function soon after it is asked for, but not more often than once in a gap, so that what
 * comes close together is handled together. After a quiet gap, nothing is delayed.
 */
#pragma once

#include "loopio/loop.h"

/* The caller sets the first group of fields, zeroes the rest, and stops it before freeing it. */
struct lio_throttle {
    struct lio_loop *loop;
    uint64_t gap_ms;
    lio_fn *run;
    void *context;

    uint64_t free_ms; /* when the present gap ends */
    struct lio_task task;
    struct lio_timer timer;
};

/* One run answers all the asking that came before it. */
void lio_throttle_ask(struct lio_throttle *throttle);

/* The same, without waiting for the gap to end. */
void lio_throttle_hurry(struct lio_throttle *throttle);

/* Takes back what was asked. */
void lio_throttle_stop(struct lio_throttle *throttle);
