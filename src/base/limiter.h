/*
 * Bounds the requests of one kind that are under way, so that under overload those let in finish in
 * time and the rest are refused at once.
 *
 * A fixed number would be too low for a fast database or too high for a slow one. So the limit
 * falls for each request that was slow, and rises for each that was not. The step is a half: with a
 * whole one, nothing would enter while slow requests leave, and the servers would run dry.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    GATE_LIMIT_MIN = 32
};

struct gate {
    int64_t most;
    int64_t slow_us;
    double limit;
    int64_t inside;
};

/* A request's place in a gate. It starts as zero. */
struct gate_pass {
    struct gate *gate;
    int64_t entered_us;
};

struct gate gate_open(int64_t most, int64_t slow_us);

/* False if the gate is full. A pass that is inside already stays there. */
bool gate_enter(struct gate *gate, struct gate_pass *pass, int64_t now_us);

/* Does nothing to a pass that is not inside. */
void gate_leave(struct gate_pass *pass, int64_t now_us);
