#include "timers.h"

#include <stdlib.h>
#include <time.h>

#include "mem.h"

uint64_t lio_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void place(struct lio_timers *timers, struct lio_timer *timer, size_t slot)
{
    timers->slots[slot] = timer;
    timer->slot = slot;
}

/* Moves the vacancy at `slot` up or down to where `timer` belongs, and puts it there. */
static void sift(struct lio_timers *timers, struct lio_timer *timer, size_t slot)
{
    struct lio_timer **slots = timers->slots;
    for (; slot > 1 && slots[slot / 2]->due_ms > timer->due_ms; slot /= 2)
        place(timers, slots[slot / 2], slot);
    for (size_t child; (child = slot * 2) <= timers->count; slot = child) {
        if (child < timers->count && slots[child + 1]->due_ms < slots[child]->due_ms)
            child++;
        if (slots[child]->due_ms >= timer->due_ms)
            break;
        place(timers, slots[child], slot);
    }
    place(timers, timer, slot);
}

void lio_timers_add(struct lio_timers *timers, struct lio_timer *timer)
{
    if (++timers->count >= timers->capacity) {
        timers->capacity = timers->count * 2;
        timers->slots =
            lio_check(reallocarray(timers->slots, timers->capacity, sizeof(struct lio_timer *)));
    }
    sift(timers, timer, timers->count);
}

void lio_timers_remove(struct lio_timers *timers, struct lio_timer *timer)
{
    struct lio_timer *last = timers->slots[timers->count--];
    if (last != timer)
        sift(timers, last, timer->slot);
    timer->slot = 0;
}

struct lio_timer *lio_timers_first(const struct lio_timers *timers)
{
    return timers->count > 0 ? timers->slots[1] : NULL;
}

void lio_timers_fini(struct lio_timers *timers)
{
    free(timers->slots);
}
