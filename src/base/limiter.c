#include "base/limiter.h"

#include <stddef.h>
#include <sys/param.h>

struct gate gate_open(int64_t most, int64_t slow_us)
{
    return (struct gate){.most = most, .slow_us = slow_us, .limit = (double)most};
}

bool gate_enter(struct gate *gate, struct gate_pass *pass, int64_t now_us)
{
    if (pass->gate == NULL && gate->inside < (int64_t)gate->limit) {
        gate->inside++;
        *pass = (struct gate_pass){gate, now_us};
    }
    return pass->gate != NULL;
}

void gate_leave(struct gate_pass *pass, int64_t now_us)
{
    struct gate *gate = pass->gate;
    if (gate == NULL)
        return;
    pass->gate = NULL;
    double step = now_us - pass->entered_us > gate->slow_us ? -0.5 : 0.5;
    gate->limit = MIN(MAX(gate->limit + step, GATE_LIMIT_MIN), (double)gate->most);
    if (--gate->inside == 0)
        gate->limit = (double)gate->most; /* whatever was slow is over */
}
