/* The running timers of a loop: a binary heap, with the one that is due first on top. */
#pragma once

#include "loopio/loop_types.h"

/* Zero is an empty heap. */
struct lio_timers {
    struct lio_timer **slots; /* counted from 1 */
    size_t count;
    size_t capacity;
};

/* A steady clock, which changes to the time of day do not move. */
uint64_t lio_now_ms(void);

void lio_timers_add(struct lio_timers *timers, struct lio_timer *timer);
void lio_timers_remove(struct lio_timers *timers, struct lio_timer *timer);
struct lio_timer *lio_timers_first(const struct lio_timers *timers); /* or NULL */
void lio_timers_fini(struct lio_timers *timers);
