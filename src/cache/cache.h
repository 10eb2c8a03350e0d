/*
 * A cache that all the threads of a process share: bounded in bytes, with one fill for each key at
 * a time. Its values never change, and are counted, so a request can hold one past its eviction.
 */
#pragma once

#include <loopio/loop.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/metrics.h"
#include "base/status.h"

/* The start of every value. A value is one allocation, and its last release frees it. */
struct cached {
    atomic_uint references;
    atomic_bool used;
    bool established;
    int64_t key;
    TAILQ_ENTRY(cached) link;
};

/* A zeroed value of `size` bytes, which the caller holds. */
void *cached_new(size_t size);

/* Both take a value or NULL. */
void *cached_hold(void *value);
void cached_release(void *value);

struct cache;
struct cache_fill;

struct cache *cache_new(size_t max_bytes);
void cache_free(struct cache *cache);
size_t cache_bytes(struct cache *cache);
void cache_resize(struct cache *cache, size_t max_bytes);

/* For values that cost no I/O to make. The caller holds what it finds, and keeps what it puts. */
void *cache_find(struct cache *cache, int64_t key);
void cache_put(struct cache *cache, int64_t key, void *value);

/*
 * For a value that is known without a fill, but whose key is not known beforehand. Count the
 * invalidations before the value comes into being. The put does nothing if the key has had one
 * since.
 */
uint64_t cache_invalidations(struct cache *cache);
void cache_put_unless_invalidated(struct cache *cache, int64_t key, void *value, uint64_t since);

/* The same, but it takes the place of a value that is there. */
void cache_replace_unless_invalidated(struct cache *cache, int64_t key, void *value,
                                      uint64_t since);

/* Starts loading one key, on the thread that asked. It must lead to cache_fill_end(). */
typedef void cache_load_fn(void *context, int64_t key, struct cache_fill *fill);

/* The caller sets the first group of fields, and keeps the whole alive until `done`. */
struct cache_lookup {
    struct lio_loop *loop;
    const int64_t *keys;
    void **values; /* the caller releases them; NULL for a key that has none, or that failed */
    size_t count;
    cache_load_fn *load;
    void *load_context;
    done_fn *done;
    void *context;
    enum metric hits; /* where they are counted */
    bool eager; /* if every key is there, `done` runs within the call, while the values are hot */

    size_t misses;
    size_t waiting;
    struct error *failure;
    struct lio_task task;
};

void cache_lookup(struct cache *cache, struct cache_lookup *lookup);

/* Starts fetching the memory that a lookup of these keys will read first. */
void cache_prefetch(struct cache *cache, const int64_t *keys, size_t count);

/*
 * Ends a fill with a value, which it takes over, or with NULL, which is never cached. NULL without
 * an error is no answer for a lookup that came after the load began; the key is then loaded again.
 */
void cache_fill_end(struct cache_fill *fill, void *value, const struct error *error);

/* Ends a fill with a value that is good for those who wait now, and is not kept. */
void cache_fill_end_unkept(struct cache_fill *fill, void *value);

/* A fill under way still answers those who wait for it, but takes no more and is not kept. */
void cache_invalidate(struct cache *cache, int64_t key);
void cache_invalidate_all(struct cache *cache);

/* Gives a new value, which the cache takes over, or `old` itself, or NULL. It runs under the lock.
 */
typedef void *cache_update_fn(void *old, const void *change);

/* As cache_invalidate(), except that a value that is there is replaced by its update. */
void cache_update(struct cache *cache, int64_t key, cache_update_fn *update, const void *change);
