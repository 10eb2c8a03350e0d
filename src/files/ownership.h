/*
 * Which database may remove bytes from the store. A plain copy of the database has the original's
 * id and chunks, so nothing that is stored in the two can tell them apart.
 *
 * Before its first chunk, a database draws a random number, its *lineage*. Copies inherit that, so
 * all that share a chunk share a lineage. The store has a *mark* for each, which names one instance
 * of the home database, and only that instance removes bytes. After a restart or a failover the
 * mark passes to the new instance if that has kept the namespace, for which a running process must
 * have vouched; see store/schema/routines/namespace.sql. A restore in place changes neither the
 * instance nor the mark.
 *
 * The owner renews the mark each minute. So it also passes to an instance at the same address that
 * has the very last mark and finds it unchanged three minutes after its start, as after a reboot. A
 * copy's mark is outdated by then. In any other case the bytes stay until an operator claims them.
 */
#pragma once

#include "store/pg/store.h"

#define NOT_THE_OWNER "this database may be a copy of the one that owns the store of files"
#define HOW_TO_CLAIM                                                                      \
    "If it is the original, or has a store of its own, run `feedctl files claim --yes`. " \
    "If it is a copy, run `feedctl restored --as-copy`."

struct ownership {
    bool is_owner;
    bool is_pending; /* the mark may yet pass to this instance */
};

/* It takes over the mark where that is safe. */
void ownership_check(struct store *store, struct ownership *ownership, done_fn *done,
                     void *context);

/* Comes before each upload. All but a process's first end at once. */
void ownership_prepare(struct store *store, done_fn *done, void *context);

/* On an operator's word. It takes the store from every other database. */
void ownership_claim(struct store *store, done_fn *done, void *context);
