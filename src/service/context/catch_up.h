/* Waits for this process's ticks, and asks for them meanwhile. */
#pragma once

#include "service/context/service.h"

/* The caller zeroes it, sets the first group of fields, and keeps it alive until `done`. */
struct catch_up {
    int64_t synced_us; /* until all that was committed before this moment is known */
    int64_t settled;   /* and the settled point is this high */
    int64_t pause_ms;  /* between ticks */
    int64_t most_ms;   /* in all */

    bool reached; /* the result: false if that was not enough */

    struct service *service;
    struct lio_timer pause;
    int64_t paused_ms;
    lio_fn *done;
    void *context;
};

void catch_up(struct service *service, struct catch_up *wait, lio_fn *done, void *context);

/* Sets and returns `reached` at once, without asking for a tick. */
bool catch_up_is_reached(const struct service *service, struct catch_up *wait);
