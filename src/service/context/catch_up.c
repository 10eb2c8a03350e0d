#include "service/context/catch_up.h"

static void look(void *context);

static void pause_for_tick(struct catch_up *wait)
{
    const struct process *process = wait->service->process;
    process->ask_for_tick(process->ticker);
    wait->paused_ms += wait->pause_ms;
    lio_timer_start(wait->service->loop, &wait->pause, (uint64_t)wait->pause_ms, look, wait);
}

static void look(void *context)
{
    struct catch_up *wait = context;
    struct view_state view = view_read(wait->service->process->view);
    wait->reached = view.synced_us >= wait->synced_us && view.settled >= wait->settled;
    if (wait->reached || wait->paused_ms >= VIEW_STALE_US / 1000)
        wait->done(wait->context);
    else
        pause_for_tick(wait);
}

void catch_up(struct service *service, struct catch_up *wait, lio_fn *done, void *context)
{
    wait->service = service;
    wait->done = done;
    wait->context = context;
    pause_for_tick(wait);
}
