#pragma once

#include "store/pg/store.h"

/*
 * Reads the cluster from the home server in place of what `cluster` holds, which must live until
 * `done`. The error is STATUS_UNAVAILABLE where trying again may help, and says so if migrating
 * would.
 */
void cluster_load(struct store *store, struct cluster *cluster, done_fn *done, void *context);
