#include "loopio/throttle.h"

#include "timers.h"

static void run(void *context)
{
    struct lio_throttle *throttle = context;
    throttle->free_ms = lio_now_ms() + throttle->gap_ms;
    throttle->run(throttle->context);
}

void lio_throttle_ask(struct lio_throttle *throttle)
{
    if (throttle->task.queued || lio_timer_is_running(&throttle->timer))
        return;
    uint64_t now_ms = lio_now_ms();
    if (now_ms < throttle->free_ms)
        lio_timer_start(throttle->loop, &throttle->timer, throttle->free_ms - now_ms, run,
                        throttle);
    else
        lio_throttle_hurry(throttle);
}

void lio_throttle_hurry(struct lio_throttle *throttle)
{
    lio_timer_stop(throttle->loop, &throttle->timer);
    lio_defer(throttle->loop, &throttle->task, run, throttle);
}

void lio_throttle_stop(struct lio_throttle *throttle)
{
    lio_timer_stop(throttle->loop, &throttle->timer);
    lio_task_cancel(throttle->loop, &throttle->task);
}
