/* The latest changes that the ticker has read, for streams. Each thread follows it at its own pace.
 */
#pragma once

#include "feed/change_summary.h"

struct change_ring;

struct change_ring *change_ring_new(void);
void change_ring_free(struct change_ring *ring);

/* What a server's log has up to `clock`. With `after_gap`, some changes before these were missed.
 */
void change_ring_add(struct change_ring *ring, const struct changes *changes, int64_t clock,
                     bool after_gap);

/* How far a thread has come. */
struct ring_position {
    uint64_t count;
    uint64_t gaps;
    int64_t horizon; /* no change up to here has a higher id */
};

struct ring_position change_ring_end(struct change_ring *ring);

/* Adds what has come since the position, and moves it on. False if some of that is lost. */
bool change_ring_read(struct change_ring *ring, struct ring_position *position,
                      struct change_summary *summary);
