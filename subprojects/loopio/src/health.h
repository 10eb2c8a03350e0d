/* What a client knows of its server: whether it is down, why, and when to try it again. */
#pragma once

#include "loopio/loop.h"

enum {
    LIO_CAUSE_SIZE = 512,
    LIO_RETRY_MIN_MS = 50,
    LIO_RETRY_MAX_MS = 500,
};

/* Fill in the first two. A server that has not been tried is neither up nor down. */
struct lio_health {
    lio_state_fn *on_state; /* may be NULL */
    void *context;
    bool up;
    bool down;
    char cause[LIO_CAUSE_SIZE]; /* while down */
    uint64_t retry_ms;
};

void lio_health_set_up(struct lio_health *health);
void lio_health_set_down(struct lio_health *health, const char *cause);

/* How long to wait after a failure. It grows with each call until the server is up. */
uint64_t lio_health_back_off(struct lio_health *health);

/* Copies as much of `text` as fits, as one line without control characters. */
void lio_cause_copy(char cause[LIO_CAUSE_SIZE], const char *text);
