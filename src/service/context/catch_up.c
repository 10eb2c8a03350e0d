#include "service/context/catch_up.h"

static void look(void *context);

static void pause_for_tick(struct catch_up *wait)
{
    const struct process *process = wait->service->process;
    process->ask_for_tick(process->ticker);
    wait->paused_ms += wait->pause_ms;
    lio_timer_start(wait->service->loop, &wait->pause, (uint64_t)wait->pause_ms, look, wait);
}

bool catch_up_is_reached(const struct service *service, struct catch_up *wait)
{
    struct view_state view = view_read(service->process->view);
    wait->reached = view.synced_us >= wait->synced_us && view.settled >= wait->settled;
    return wait->reached;
}

static void look(void *context)
{
    struct catch_up *wait = context;
    if (catch_up_is_reached(wait->service, wait) || wait->paused_ms >= wait->most_ms)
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
