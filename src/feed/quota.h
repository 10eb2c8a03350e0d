/* A user's quota of requests: a minute's worth at once, refilled evenly. */
#pragma once

#include <stdint.h>

/*
 * Spends one request. `full_at_us` is all the state there is: when the quota will be whole again.
 * Returns 0, or how many microseconds to wait if none was left.
 */
int64_t quota_spend(int64_t *full_at_us, int64_t now_us, int64_t per_minute);
