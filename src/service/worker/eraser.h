/* Carries out the erasures of one server's users. */
#pragma once

#include "service/context/service.h"

/*
 * For what a user leaves that takes more than deleting rows; a table's `erased_by` does that. A
 * task removes a bounded amount, and runs again for as long as it sets `*unfinished`. It keeps no
 * record of progress but what is left, so any worker can go on after a crash.
 */
struct erasure_task {
    const char *name;
    void (*run)(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                void *context);
};

struct eraser;

struct eraser *eraser_start(struct service *service, int node);

/* Turns the loop until the steps under way have ended, and frees it. */
void eraser_stop(struct eraser *eraser);
