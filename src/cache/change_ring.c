#include "cache/change_ring.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"

enum {
    RING_SIZE = 1 << 15
};

struct change_ring {
    pthread_mutex_t lock;
    struct ring_position end;
    struct change entries[RING_SIZE];
};

struct change_ring *change_ring_new(void)
{
    struct change_ring *ring = mem_new(sizeof *ring);
    pthread_mutex_init(&ring->lock, NULL);
    return ring;
}

void change_ring_free(struct change_ring *ring)
{
    pthread_mutex_destroy(&ring->lock);
    free(ring);
}

void change_ring_add(struct change_ring *ring, const struct changes *changes, int64_t clock,
                     bool after_gap)
{
    pthread_mutex_lock(&ring->lock);
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].kind != CHANGE_PENDING)
            ring->entries[ring->end.count++ % RING_SIZE] = changes->items[i];
    ring->end.gaps += after_gap;
    ring->end.horizon = MAX(ring->end.horizon, clock);
    pthread_mutex_unlock(&ring->lock);
}

struct ring_position change_ring_end(struct change_ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    struct ring_position position = ring->end;
    pthread_mutex_unlock(&ring->lock);
    return position;
}

bool change_ring_read(struct change_ring *ring, struct ring_position *position,
                      struct change_summary *summary)
{
    pthread_mutex_lock(&ring->lock);
    bool whole = position->gaps == ring->end.gaps && ring->end.count - position->count <= RING_SIZE;
    for (uint64_t at = position->count; whole && at < ring->end.count; at++)
        change_summary_add(summary, &ring->entries[at % RING_SIZE]);
    *position = ring->end;
    pthread_mutex_unlock(&ring->lock);
    change_summary_sort(summary);
    return whole;
}
