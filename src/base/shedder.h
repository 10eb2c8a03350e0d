/*
 * Tells a burst from a flood by how long a queue stays long. A burst is let in whole, since it is
 * soon served. In a flood the excess is refused, or every request would wait behind it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SHEDDER_BURST_US = 250 * 1000,
    SHEDDER_CALM_US = 500 * 1000, /* without excess, after which a flood is over */
};

struct shedder {
    size_t most;
    int64_t burst_ends_us;
    int64_t calm_from_us;
};

/* Whether one more request may join a queue of `waiting`. */
bool shedder_admits(struct shedder *shedder, size_t waiting, int64_t now_us);

/* From the first refusal until the calm after the last. */
bool shedder_is_flooded(const struct shedder *shedder, int64_t now_us);
