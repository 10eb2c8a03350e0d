/*
 * Eviction follows S3-FIFO. A new value is on trial, in a short queue. If it is used again there,
 * or comes back soon after failing its trial, it joins the established ones. So one deep scroll
 * passes through the trial queue and displaces nothing that is in use. A hit only sets a flag,
 * which lets any number of threads look up at once.
 */
#include "cache/cache.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"

enum {
    TRIAL_SHARE = 10, /* the trial queue has this fraction of a full cache */
    BYTES_PER_GHOST = 512,
    LONE_PREFETCH_BYTES = 768, /* all of a usual follow set */
    INVALIDATION_SLOTS = 509,  /* a prime; keys that share one can cost each other a put */
};

TAILQ_HEAD(queue, cached);

struct cache {
    pthread_rwlock_t lock;
    struct map values;
    struct map fills;
    struct queue trial;
    struct queue established;
    size_t bytes; /* of the values */
    size_t trial_bytes;
    size_t max_bytes;
    int64_t *ghosts; /* keys that lately failed their trial; a collision just overwrites one */
    size_t ghost_count;
    _Atomic uint64_t invalidations;
    uint64_t last_invalidation[INVALIDATION_SLOTS];
};

struct waiter {
    struct waiter *next;
    struct cache_lookup *lookup;
    size_t index;
};

struct cache_fill {
    struct cache *cache;
    int64_t key;
    cache_load_fn *load;
    void *load_context;
    struct waiter *waiters;
    bool joined; /* since the load began */
    struct cache_fill *next_to_start;
};

void *cached_new(size_t size)
{
    struct cached *value = mem_new(size);
    value->references = 1;
    return value;
}

void *cached_hold(void *value)
{
    struct cached *cached = value;
    if (cached != NULL)
        atomic_fetch_add_explicit(&cached->references, 1, memory_order_relaxed);
    return value;
}

void cached_release(void *value)
{
    struct cached *cached = value;
    if (cached != NULL &&
        atomic_fetch_sub_explicit(&cached->references, 1, memory_order_acq_rel) == 1)
        free(cached);
}

struct cache *cache_new(size_t max_bytes)
{
    struct cache *cache = mem_new(sizeof *cache);
    cache->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    TAILQ_INIT(&cache->trial);
    TAILQ_INIT(&cache->established);
    cache->ghost_count = max_bytes / BYTES_PER_GHOST | 1;
    cache->ghosts = mem_new_array(cache->ghost_count, sizeof *cache->ghosts);
    cache->max_bytes = max_bytes;
    return cache;
}

void cache_free(struct cache *cache)
{
    cache_invalidate_all(cache);
    free(cache->ghosts);
    free(cache);
}

static size_t bytes_with_table(const struct cache *cache)
{
    return cache->bytes + cache->values.slot_count * sizeof *cache->values.slots;
}

size_t cache_bytes(struct cache *cache)
{
    pthread_rwlock_rdlock(&cache->lock);
    size_t bytes = bytes_with_table(cache);
    pthread_rwlock_unlock(&cache->lock);
    return bytes;
}

static int64_t *ghost_of(const struct cache *cache, int64_t key)
{
    return &cache->ghosts[(uint64_t)key % cache->ghost_count];
}

static void add_bytes(struct cache *cache, struct cached *value, int sign)
{
    size_t change = (size_t)sign * malloc_usable_size(value);
    cache->bytes += change;
    cache->trial_bytes += value->established ? 0 : change;
}

static void enqueue(struct cache *cache, struct cached *value, bool established)
{
    value->established = established;
    atomic_store_explicit(&value->used, false, memory_order_relaxed);
    TAILQ_INSERT_TAIL(established ? &cache->established : &cache->trial, value, link);
    add_bytes(cache, value, 1);
}

static void dequeue(struct cache *cache, struct cached *value)
{
    TAILQ_REMOVE(value->established ? &cache->established : &cache->trial, value, link);
    add_bytes(cache, value, -1);
}

static void remove_value(struct cache *cache, int64_t key)
{
    struct cached *value = map_remove(&cache->values, key);
    if (value != NULL) {
        dequeue(cache, value);
        cached_release(value);
    }
}

static void evict_or_spare_one(struct cache *cache)
{
    bool from_trial =
        cache->trial_bytes > cache->max_bytes / TRIAL_SHARE || TAILQ_EMPTY(&cache->established);
    struct cached *oldest = TAILQ_FIRST(from_trial ? &cache->trial : &cache->established);
    if (atomic_load_explicit(&oldest->used, memory_order_relaxed)) {
        dequeue(cache, oldest);
        enqueue(cache, oldest, true);
        return;
    }
    if (from_trial)
        *ghost_of(cache, oldest->key) = oldest->key;
    remove_value(cache, oldest->key);
}

static void evict_excess(struct cache *cache)
{
    while (cache->values.count > 0 && bytes_with_table(cache) > cache->max_bytes)
        evict_or_spare_one(cache);
}

void cache_resize(struct cache *cache, size_t max_bytes)
{
    pthread_rwlock_wrlock(&cache->lock);
    cache->max_bytes = max_bytes;
    evict_excess(cache);
    pthread_rwlock_unlock(&cache->lock);
}

/* The new value keeps the old one's position in its queue. */
static void swap_value(struct cache *cache, struct cached *old, struct cached *value)
{
    value->key = old->key;
    value->established = old->established;
    value->used = atomic_load_explicit(&old->used, memory_order_relaxed);
    TAILQ_INSERT_BEFORE(old, value, link);
    add_bytes(cache, value, 1);
    dequeue(cache, old);
    map_set(&cache->values, value->key, cached_hold(value));
    cached_release(old);
}

static void insert_value(struct cache *cache, int64_t key, struct cached *value)
{
    struct cached *old = map_get(&cache->values, key);
    if (old != NULL) {
        swap_value(cache, old, value);
    } else {
        value->key = key;
        map_set(&cache->values, key, cached_hold(value));
        enqueue(cache, value, *ghost_of(cache, key) == key);
    }
    evict_excess(cache);
}

static void *use_value(struct cached *value)
{
    if (value != NULL)
        atomic_store_explicit(&value->used, true, memory_order_relaxed);
    return cached_hold(value);
}

static void *find_value(const struct cache *cache, int64_t key)
{
    return use_value(map_get(&cache->values, key));
}

void *cache_find(struct cache *cache, int64_t key)
{
    pthread_rwlock_rdlock(&cache->lock);
    void *value = find_value(cache, key);
    pthread_rwlock_unlock(&cache->lock);
    return value;
}

void cache_put(struct cache *cache, int64_t key, void *value)
{
    pthread_rwlock_wrlock(&cache->lock);
    insert_value(cache, key, value);
    pthread_rwlock_unlock(&cache->lock);
}

static uint64_t *last_invalidation_of(struct cache *cache, int64_t key)
{
    return &cache->last_invalidation[(uint64_t)key % INVALIDATION_SLOTS];
}

uint64_t cache_invalidations(struct cache *cache)
{
    return cache->invalidations;
}

void cache_put_unless_invalidated(struct cache *cache, int64_t key, void *value, uint64_t since)
{
    pthread_rwlock_wrlock(&cache->lock);
    if (*last_invalidation_of(cache, key) <= since && map_get(&cache->values, key) == NULL)
        insert_value(cache, key, value);
    pthread_rwlock_unlock(&cache->lock);
}

void cache_replace_unless_invalidated(struct cache *cache, int64_t key, void *value, uint64_t since)
{
    pthread_rwlock_wrlock(&cache->lock);
    if (*last_invalidation_of(cache, key) <= since)
        insert_value(cache, key, value);
    pthread_rwlock_unlock(&cache->lock);
}

static void complete(void *context)
{
    struct cache_lookup *lookup = context;
    struct error *failure = lookup->failure;
    lookup->done(lookup->context, failure);
    free(failure);
}

/* Waits for a key's fill. One that has to be made is added to `to_start`. */
static void await_fill(struct cache *cache, struct cache_lookup *lookup, size_t index,
                       struct cache_fill **to_start)
{
    int64_t key = lookup->keys[index];
    struct cache_fill *fill = map_get(&cache->fills, key);
    if (fill != NULL) {
        fill->joined = true;
    } else {
        fill = mem_new(sizeof *fill);
        *fill = (struct cache_fill){cache, key, lookup->load, lookup->load_context,
                                    .next_to_start = *to_start};
        map_set(&cache->fills, key, fill);
        *to_start = fill;
    }
    struct waiter *waiter = mem_new(sizeof *waiter);
    *waiter = (struct waiter){fill->waiters, lookup, index};
    fill->waiters = waiter;
    lookup->waiting++;
}

/* Returns whether there is anything to wait for: another thread may have filled the keys since. */
static bool fill_misses(struct cache *cache, struct cache_lookup *lookup)
{
    struct cache_fill *to_start = NULL;
    pthread_rwlock_wrlock(&cache->lock);
    for (size_t i = 0; i < lookup->count; i++) {
        if (lookup->values[i] == NULL)
            lookup->values[i] = find_value(cache, lookup->keys[i]);
        if (lookup->values[i] == NULL)
            await_fill(cache, lookup, i, &to_start);
    }
    bool waits = lookup->waiting > 0;
    pthread_rwlock_unlock(&cache->lock);

    for (struct cache_fill *fill = to_start; fill != NULL; fill = fill->next_to_start)
        fill->load(fill->load_context, fill->key, fill);
    return waits;
}

static void prefetch_slots(const struct cache *cache, const int64_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        map_prefetch(&cache->values, keys[i]);
}

/* A page's time goes in waiting for memory. Asked for together, its posts arrive together. */
static void find_values(const struct cache *cache, struct cache_lookup *lookup)
{
    prefetch_slots(cache, lookup->keys, lookup->count);
    for (size_t i = 0; i < lookup->count; i++) {
        lookup->values[i] = map_get(&cache->values, lookup->keys[i]);
        if (lookup->values[i] != NULL)
            mem_prefetch(lookup->values[i], lookup->count > 1 ? 1 : LONE_PREFETCH_BYTES);
    }
    for (size_t i = 0; i < lookup->count; i++)
        lookup->misses += use_value(lookup->values[i]) == NULL;
}

void cache_prefetch(struct cache *cache, const int64_t *keys, size_t count)
{
    pthread_rwlock_rdlock(&cache->lock);
    prefetch_slots(cache, keys, count);
    pthread_rwlock_unlock(&cache->lock);
}

void cache_lookup(struct cache *cache, struct cache_lookup *lookup)
{
    lookup->misses = 0;
    lookup->failure = NULL;
    pthread_rwlock_rdlock(&cache->lock);
    find_values(cache, lookup);
    pthread_rwlock_unlock(&cache->lock);
    metrics_add(lookup->hits, lookup->count - lookup->misses);
    if (lookup->misses == 0 && lookup->eager)
        complete(lookup);
    else if (lookup->misses == 0 || !fill_misses(cache, lookup))
        lio_defer(lookup->loop, &lookup->task, complete, lookup);
}

static void answer_waiters(struct waiter *waiter, struct cached *value, const struct error *error)
{
    while (waiter != NULL) {
        struct cache_lookup *lookup = waiter->lookup;
        lookup->values[waiter->index] = cached_hold(value);
        if (error != NULL && lookup->failure == NULL)
            lookup->failure = mem_copy(error, sizeof *error);
        if (--lookup->waiting == 0)
            lio_post(lookup->loop, &lookup->task, complete, lookup);
        struct waiter *next = waiter->next;
        free(waiter);
        waiter = next;
    }
}

static void end_fill(struct cache_fill *fill, void *value, bool keep, const struct error *error)
{
    struct cache *cache = fill->cache;
    pthread_rwlock_wrlock(&cache->lock);
    bool current = map_get(&cache->fills, fill->key) == fill;
    if (current)
        map_remove(&cache->fills, fill->key);
    bool again = value == NULL && error == NULL && fill->joined;
    fill->joined = false;
    if (current && keep && value != NULL)
        insert_value(cache, fill->key, value);
    if (!again)
        answer_waiters(fill->waiters, value, error);
    pthread_rwlock_unlock(&cache->lock);

    cached_release(value);
    if (again)
        fill->load(fill->load_context, fill->key, fill);
    else
        free(fill);
}

void cache_fill_end(struct cache_fill *fill, void *value, const struct error *error)
{
    end_fill(fill, value, true, error);
}

void cache_fill_end_unkept(struct cache_fill *fill, void *value)
{
    end_fill(fill, value, false, NULL);
}

void cache_update(struct cache *cache, int64_t key, cache_update_fn *update, const void *change)
{
    pthread_rwlock_wrlock(&cache->lock);
    void *old = map_get(&cache->values, key);
    void *value = old != NULL && update != NULL ? update(old, change) : NULL;
    if (value == NULL) {
        remove_value(cache, key);
    } else if (value != old) {
        insert_value(cache, key, value);
        cached_release(value);
    }
    map_remove(&cache->fills, key);
    *last_invalidation_of(cache, key) = ++cache->invalidations;
    pthread_rwlock_unlock(&cache->lock);
}

void cache_invalidate(struct cache *cache, int64_t key)
{
    cache_update(cache, key, NULL, NULL);
}

void cache_invalidate_all(struct cache *cache)
{
    pthread_rwlock_wrlock(&cache->lock);
    struct map values = cache->values;
    cache->values = (struct map){0};
    map_fini(&cache->fills);
    TAILQ_INIT(&cache->trial);
    TAILQ_INIT(&cache->established);
    cache->bytes = cache->trial_bytes = 0;
    uint64_t invalidation = ++cache->invalidations;
    for (size_t i = 0; i < INVALIDATION_SLOTS; i++)
        cache->last_invalidation[i] = invalidation;
    pthread_rwlock_unlock(&cache->lock);

    for (size_t i = 0; i < values.slot_count; i++)
        cached_release(values.slots[i].value);
    map_fini(&values);
}
