#include "ops/backoff.h"

#include <sys/param.h>

#include "base/clock.h"

enum {
    PAUSE_MIN_MS = 2,
    PAUSE_MAX_MS = 100,
};

struct backoff backoff_start(int64_t timeout_ms)
{
    return (struct backoff){clock_steady_us(), timeout_ms};
}

/* Each pause is a tenth of the wait so far, which bounds the share that is lost by pausing. */
bool backoff_next(const struct backoff *backoff, uint64_t *pause_ms)
{
    int64_t waited_ms = (clock_steady_us() - backoff->started_us) / 1000;
    *pause_ms = (uint64_t)MIN(MAX(waited_ms / 10, PAUSE_MIN_MS), PAUSE_MAX_MS);
    return waited_ms < backoff->timeout_ms;
}
