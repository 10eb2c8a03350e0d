/* Work that a worker looks for now and then, and goes on with for as long as there is more. */
#pragma once

#include "service/context/service.h"

/* One kind of chore, for one server, on one thread. */
struct chore {
    struct service *service;
    int node;
    bool more;   /* a run sets it to be run again at once */
    void *state; /* what its runs share; NULL at first */
};

/* Does a bounded amount. */
typedef void chore_fn(struct chore *chore, done_fn *done, void *context);

struct chore_kind {
    const char *name; /* for the log */
    chore_fn *run;
    bool is_for_home; /* only, and not for each server */

    /* Between runs, or 0 for no runs at all. Without this function, it is a second. */
    int64_t (*pause_ms)(const struct settings *settings);
    void (*free_state)(void *state);
};

enum {
    CHORE_RARELY_MS = 30 * 1000, /* for what a part that is off has left behind */
};

/* Every part's chores for one server. */
struct chores *chores_start(struct service *service, int node);

/* Turns the loop until the work under way has ended, and frees them. */
void chores_stop(struct chores *chores);
