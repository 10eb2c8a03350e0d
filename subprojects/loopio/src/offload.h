/* Runs a rare call that may block, such as a name lookup, on a thread of its own. */
#pragma once

#include <pthread.h>

#include "loopio/loop.h"

struct lio_offload;

struct lio_offload_steps {
    void *(*run)(const char *text, int number); /* on the other thread */
    void (*done)(void *context, void *result);  /* on the loop; owns the result */
    void (*discard)(void *result);              /* instead of `done`, on either thread */
};

/* Copies `text`. The offload is gone once `done` has been called. */
struct lio_offload *lio_offload_start(struct lio_loop *loop, const struct lio_offload_steps *steps,
                                      const char *text, int number, void *context);

/* Does not wait for the thread. NULL is ignored. */
void lio_offload_cancel(struct lio_offload *offload);
