/* The work that a loop runs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void lio_fn(void *context);

/* The caller owns a task, zeroes it before first use, and keeps it alive while it is queued. */
struct lio_task {
    lio_fn *run;
    void *context;
    struct lio_task *next;
    bool queued;
};

/* The caller owns a timer, zeroes it before first use, and stops it before freeing it. */
struct lio_timer {
    lio_fn *run;
    void *context;
    uint64_t due_ms;
    size_t slot; /* its place in the loop's heap, from 1; 0 when stopped */
};
