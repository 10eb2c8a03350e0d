/* A thread that serves the API or does a worker's job, with a loop and a service of its own. */
#pragma once

#include "http/server.h"

struct loop_thread;

/* Serves socket `index` of `port`, or is a worker if `port` is NULL. */
struct loop_thread *thread_start(struct process *process, struct http_port *port, size_t index);

/* The thread finishes what it has accepted, and then posts `on_ended` to `loop`. */
void thread_ask_to_stop(struct loop_thread *thread, struct lio_loop *loop, lio_fn *on_ended,
                        void *context);

/* Once it has ended. */
void thread_free(struct loop_thread *thread);
