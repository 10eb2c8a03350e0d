#include "harness.h"

#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "loopio/watch.h"

struct lio_loop *loop;

int loop_set_up(void **state)
{
    (void)state;
    loop = lio_loop_new();
    return 0;
}

int loop_tear_down(void **state)
{
    (void)state;
    lio_loop_free(loop);
    return 0;
}

uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void sleep_ms(unsigned ms)
{
    usleep(ms * 1000);
}

void run_for(unsigned ms)
{
    uint64_t end = now_ms() + ms;
    RUN_UNTIL(now_ms() >= end);
}

static void stall(void *ms)
{
    sleep_ms(*(unsigned *)ms);
}

void stall_after_poll(unsigned ms)
{
    int readable = eventfd(1, EFD_CLOEXEC);
    struct lio_watch *watch = lio_watch_new(loop, readable, stall, NULL, &ms);
    lio_loop_turn(loop, 0);
    lio_watch_free(watch);
    close(readable);
}

void count_call(void *counter)
{
    ++*(int *)counter;
}

void record_state(void *context, const char *cause)
{
    struct states *states = context;
    if (cause == NULL) {
        states->ups++;
    } else {
        snprintf(states->cause, sizeof states->cause, "%s", cause);
        states->downs++;
    }
}

void assert_contains(const char *text, const char *part)
{
    if (strstr(text, part) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part) != NULL)
        fail_msg("\"%s\" holds \"%s\"", text, part);
}
