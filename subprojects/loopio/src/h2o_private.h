/* What loopio must know of h2o 2.2 beyond its public interface. */
#pragma once

#include <h2o/socket.h>
#include <stdbool.h>

/* Runs the callbacks of writes that finished outside h2o_evloop_run(). */
void lio_h2o_run_pending(h2o_evloop_t *h2o);

/* h2o_evloop_run(), but h2o's timeouts do not stall when the wall clock is set back. */
int lio_h2o_run(h2o_evloop_t *h2o, int max_wait_ms);

/* Frees the loop, its epoll descriptor, and the buffers that h2o keeps for this thread. */
void lio_h2o_destroy(h2o_evloop_t *h2o);

/* Whether one of its timeouts is due, as it is when there are frames to send. */
bool lio_h2o_has_work(h2o_evloop_t *h2o);
