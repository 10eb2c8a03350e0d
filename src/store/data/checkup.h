/* Something that `feedctl doctor` checks for a part that is on. */
#pragma once

#include "base/status.h"

struct store;

/* After a failure, the rest of the part's list is left out. */
struct checkup {
    const char *name;
    void (*run)(struct store *store, done_fn *done, void *context);
    const char *fix;
    bool is_warning;    /* and not a failure */
    bool needs_cluster; /* it is left out while there is no shard map */
};
