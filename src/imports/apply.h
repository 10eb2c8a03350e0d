/*
 * An import of follows or posts has one commit point: feedctl checks the whole file, and then
 * stores it on the home server as batches, in one transaction. Whoever applies a batch deletes it
 * afterwards, and applying it twice does no harm. The last batches delete the timelines that the
 * import has outdated.
 *
 * feedctl applies the batches itself. If it has taken none for three seconds, a worker goes on.
 */
#pragma once

#include <stdatomic.h>

#include "cache/timelines.h"
#include "imports/batches.h"

/* Applies every batch that is staged; without a `tally`, only if nobody is working on them. It ends
 * early, without an error, once `*stopping` is set. */
void import_apply(struct store *store, struct timelines *timelines, const atomic_bool *stopping,
                  struct import_tally *tally, done_fn *done, void *context);

/* Deletes the users' timelines or, if Redis fails, makes every timeline invalid. */
void import_void_timelines(struct store *store, struct timelines *timelines,
                           const struct numbers *users, done_fn *done, void *context);
