/* Whom the owners of some threads block, from the process's cache. */
#pragma once

#include "service/context/service.h"

/* It starts as zero. The caller adds the owners, loads, and ends with block_lists_fini(). */
struct block_lists {
    struct numbers keys;
    void **lists;
    struct cache_lookup lookup;
};

void block_lists_add(struct block_lists *blocks, int64_t owner);

/* With all in the cache, `done` runs within the call. */
void block_lists_load(struct service *service, struct block_lists *blocks, done_fn *done,
                      void *context);

/* True also where the owner's list could not be had. */
bool block_lists_may_have(const struct block_lists *blocks, int64_t owner, int64_t user);

void block_lists_fini(struct block_lists *blocks);
