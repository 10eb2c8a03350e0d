#include "store/pg/shard_calls.h"

#include <stdatomic.h>

static _Atomic uint64_t counts[SHARD_COUNT];

void shard_calls_add(int shard)
{
    atomic_fetch_add_explicit(&counts[shard], 1, memory_order_relaxed);
}

void shard_calls_read(uint64_t calls[SHARD_COUNT])
{
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        calls[shard] = counts[shard];
}
