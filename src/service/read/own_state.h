/* A request's hold on its reader's state. context/cached_state.h says why it is fresh. */
#pragma once

#include "service/context/cached_state.h"
#include "service/context/service.h"

/* It starts as zero, and knows nothing until it is opened. The caller ends with own_state_fini().
 */
struct own_state {
    struct cached_state *copy;
    struct cache *cache;
    int64_t user;
    uint64_t invalidations; /* of the cache, from before the copy was found or loaded */
};

/* `timeline` has just been read, and `kinds` are those of reactions. With the state in the cache,
 * `done` runs within the call. */
void own_state_open(struct service *service, struct own_state *own, int64_t user,
                    const struct timeline *timeline, const struct words *kinds, done_fn *done,
                    void *context);

/* False if the entry must be loaded. It then has its key. */
bool own_state_find(const struct own_state *own, int64_t key, struct reader_entry *entry);

/* Keeps entries that were loaded since the state was opened, for the reader's next request. A key
 * of 0 stands for none. */
void own_state_learn(struct own_state *own, const struct reader_entry *entries, size_t count);

void own_state_fini(struct own_state *own);
