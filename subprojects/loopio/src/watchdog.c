#include "watchdog.h"

enum {
    LAST_LOOK_MS = 10,
};

/* It may be this process that stood still, so let the loop poll once more before judging. */
static void on_timeout(void *context)
{
    struct lio_watchdog *watchdog = context;
    lio_timer_start(watchdog->loop, &watchdog->timer, LAST_LOOK_MS, watchdog->on_silence,
                    watchdog->context);
}

void lio_watchdog_expect(struct lio_watchdog *watchdog)
{
    if (!lio_timer_is_running(&watchdog->timer))
        lio_watchdog_restart(watchdog);
}

void lio_watchdog_restart(struct lio_watchdog *watchdog)
{
    lio_timer_start(watchdog->loop, &watchdog->timer, watchdog->timeout_ms, on_timeout, watchdog);
}

void lio_watchdog_stop(struct lio_watchdog *watchdog)
{
    lio_timer_stop(watchdog->loop, &watchdog->timer);
}
