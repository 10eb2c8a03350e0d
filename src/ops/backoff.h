/* Paces a question that is asked again until a deadline: quickly at first, then less often. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct backoff {
    int64_t started_us;
    int64_t timeout_ms;
};

struct backoff backoff_start(int64_t timeout_ms);

/* The pause before the next try. False once the time is up. */
bool backoff_next(const struct backoff *backoff, uint64_t *pause_ms);
