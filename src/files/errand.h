/* Work that blocks, such as hashing or a write to a disk, on threads beside the loops. */
#pragma once

#include <loopio/loop.h>

#include "base/status.h"

/* On another thread. The loop leaves what it touches alone until the errand is done. */
typedef bool errand_fn(void *state, struct error *error);

/* `done` runs on `loop`, which must outlive it. */
void errand_run(struct lio_loop *loop, errand_fn *run, void *state, done_fn *done, void *context);
