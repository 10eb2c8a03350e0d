/* Loads the shard map for a process: at its start, and whenever a tick tells of another. */
#pragma once

#include "service/context/service.h"

/* The owner zeroes it, and sets the first group. */
struct map_watch {
    struct process *process;
    struct store *store;
    done_fn *on_loaded; /* after a failure, or once the store and the process have a new map */
    void *context;

    struct cluster loaded;
    bool loading;
    int64_t waiting_since_us; /* for a map that a server has told of, or 0 */
};

/* Does nothing while a load is under way. */
void map_watch_load(struct map_watch *watch);
