/* Runs an operator's work for a server: on a thread of its own, since it waits. */
#pragma once

#include <jansson.h>

#include "ops/ops.h"

/* On the other thread, with the cluster loaded. NULL on failure. */
typedef json_t *errand_fn(struct ops *ops, const void *request, struct error *error);

/* Takes over `result`, which is NULL after a failure. */
typedef void errand_done_fn(void *context, json_t *result, const struct error *error);

struct errand {
    const struct settings *settings;
    errand_fn *run;
    const void *request; /* must live until `done` */
    struct lio_loop *loop;
    errand_done_fn *done; /* on that loop */
    void *context;
};

/* False if too many are under way. */
bool errand_start(const struct errand *errand, struct error *error);
