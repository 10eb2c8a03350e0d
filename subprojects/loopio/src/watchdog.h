/* Notices a server that owes an answer and has been silent for too long. */
#pragma once

#include "loopio/loop.h"

/* Fill in all but the timer. */
struct lio_watchdog {
    struct lio_loop *loop;
    uint64_t timeout_ms;
    lio_fn *on_silence;
    void *context;
    struct lio_timer timer;
};

/* The server owes something from now on. Asking for more does not buy it more time. */
void lio_watchdog_expect(struct lio_watchdog *watchdog);

/* The server has made progress, so its time starts again. */
void lio_watchdog_restart(struct lio_watchdog *watchdog);

void lio_watchdog_stop(struct lio_watchdog *watchdog);
