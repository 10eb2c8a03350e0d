/* The loop of the running test, and ways to wait on it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "loopio/loop.h"

enum {
    PATIENCE_MS = 15000, /* for what should happen at once, on a busy machine */
};

extern struct lio_loop *loop;

int loop_set_up(void **state);
int loop_tear_down(void **state);

uint64_t now_ms(void);
void sleep_ms(unsigned ms);
void run_for(unsigned ms);

#define RUN_UNTIL(condition)                                   \
    do {                                                       \
        uint64_t give_up = now_ms() + PATIENCE_MS;             \
        while (!(condition)) {                                 \
            if (now_ms() > give_up)                            \
                fail_msg("never became true: %s", #condition); \
            lio_loop_turn(loop, 10);                           \
        }                                                      \
    } while (0)

/* Stands still between the loop's poll and its timers, as a process does that is stopped there. */
void stall_after_poll(unsigned ms);

/* A lio_fn whose context is an int. */
void count_call(void *counter);

/* What a client has told of its server, from any thread. */
struct states {
    _Atomic int ups;
    _Atomic int downs;
    char cause[512]; /* of the last loss */
};

/* A lio_state_fn whose context is a `struct states`. */
void record_state(void *context, const char *cause);

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);
