#include "base/limiter.h"

#include <stddef.h>
#include <sys/param.h>

struct limiter limiter_make(int64_t most, int64_t slow_us)
{
    return (struct limiter){.most = most, .slow_us = slow_us, .limit = (double)most};
}

bool limiter_acquire(struct limiter *limiter, struct permit *permit, int64_t now_us)
{
    if (permit->limiter == NULL && limiter->inside < (int64_t)limiter->limit) {
        limiter->inside++;
        *permit = (struct permit){limiter, now_us};
    }
    return permit->limiter != NULL;
}

void permit_release(struct permit *permit, int64_t now_us)
{
    struct limiter *limiter = permit->limiter;
    if (limiter == NULL)
        return;
    permit->limiter = NULL;
    double step = now_us - permit->entered_us > limiter->slow_us ? -0.5 : 0.5;
    limiter->limit = MIN(MAX(limiter->limit + step, LIMITER_MIN), (double)limiter->most);
    if (--limiter->inside == 0)
        limiter->limit = (double)limiter->most; /* whatever was slow is over */
}
