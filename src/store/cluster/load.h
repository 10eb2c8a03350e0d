#pragma once

#include "store/pg/store.h"

/*
 * Reads the cluster from the home server in place of what `cluster` holds, which must live until
 * `done`. The error is STATUS_UNAVAILABLE where trying again may help, and says so if migrating
 * would.
 */
void cluster_load(struct store *store, struct cluster *cluster, done_fn *done, void *context);

/* Gives 0 if the caller is to ask again soon; see schema/routines/namespace.sql. */
void cluster_claim_namespace(struct store *store, int64_t known, int64_t *namespace, done_fn *done,
                             void *context);

/* Makes every timeline invalid, without Redis. */
void cluster_draw_epoch(struct store *store, done_fn *done, void *context);
