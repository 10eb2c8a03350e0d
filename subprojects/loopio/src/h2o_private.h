/* What loopio must know of h2o 2.2 beyond its public interface. */
#pragma once

#include <h2o/socket.h>

/* Runs the callbacks of writes that finished outside h2o_evloop_run(). */
void lio_h2o_run_pending(h2o_evloop_t *h2o);

/* Frees the loop, its epoll descriptor, and the buffers that h2o keeps for this thread. */
void lio_h2o_destroy(h2o_evloop_t *h2o);
