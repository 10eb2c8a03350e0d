/* Keeps the process's namespace that of its home server; see store/schema/routines/namespace.sql.
 */
#pragma once

#include "service/context/service.h"

/* The owner sets the first four. */
struct namespace_watch {
    struct process *process;
    struct store *store;
    lio_fn *on_claimed;
    void *context;

    bool claiming;
    bool owes_epoch;
    int64_t claimed;
};

/* `told` is from a tick of the home server. If this is false, the tick must not be used. */
bool namespace_watch_check(struct namespace_watch *watch, int64_t told);
