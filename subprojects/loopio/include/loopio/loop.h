/*
 * An h2o event loop, with tasks and timers of its own. A loop and all that runs on it belong to
 * one thread; only lio_post() may be called from another.
 *
 * Every client in loopio keeps one rule: a callback runs exactly once, on the loop, and never
 * inside the call that started the work. A PostgreSQL or Redis client must not be freed by one of
 * its own callbacks. Running out of memory ends the process.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "loopio/loop_types.h"

struct lio_loop;
struct st_h2o_evloop_t;

enum lio_status {
    LIO_OK,
    LIO_REFUSED,     /* the server answered with an error */
    LIO_UNAVAILABLE, /* no connection, or it broke or timed out: the work may have been done */
    LIO_FULL,        /* too much is waiting already: nothing was sent */
};

/* Says that a client has reached its server (`cause` is NULL) or lost it. Only changes are told. */
typedef void lio_state_fn(void *context, const char *cause);

struct lio_loop *lio_loop_new(void);

/* Runs the tasks that are still queued, then frees the loop. Free its clients first. */
void lio_loop_free(struct lio_loop *loop);

/*
 * One turn: waits up to `max_wait_ms` for something to do, then runs socket callbacks, due timers
 * and queued tasks. Clients write once a turn, so that all the work of a turn shares a write.
 */
void lio_loop_turn(struct lio_loop *loop, int max_wait_ms);

/* For h2o's own server. */
struct st_h2o_evloop_t *lio_loop_h2o(struct lio_loop *loop);

/* Runs `run` before the loop next waits. Does nothing if the task is already queued. */
void lio_defer(struct lio_loop *loop, struct lio_task *task, lio_fn *run, void *context);

/* The same from any thread, for a task that is not queued. On the loop's own it wakes nothing. */
void lio_post(struct lio_loop *loop, struct lio_task *task, lio_fn *run, void *context);

/* Takes a task back if it is queued. No other thread may be posting it. */
void lio_task_cancel(struct lio_loop *loop, struct lio_task *task);

/* Runs `run` once, no sooner than `delay_ms` on a steady clock. Restarts a running timer. */
void lio_timer_start(struct lio_loop *loop, struct lio_timer *timer, uint64_t delay_ms, lio_fn *run,
                     void *context);
void lio_timer_stop(struct lio_loop *loop, struct lio_timer *timer);
bool lio_timer_is_running(const struct lio_timer *timer);

/*
 * While `timer` runs, the sockets of h2o's own server do not wake the loop, though every turn still
 * serves them. That is for requests which would wait for the timer anyway.
 */
void lio_doze_until(struct lio_loop *loop, const struct lio_timer *timer);

/* Starts a thread that takes no signals, which are the application's business. */
bool lio_thread_start(pthread_t *thread, void *(*run)(void *), void *context);
