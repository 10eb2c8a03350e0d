#include "base/shedder.h"

bool shedder_admits(struct shedder *shedder, size_t waiting, int64_t now_us)
{
    if (waiting < shedder->most)
        return true;
    if (now_us >= shedder->calm_from_us)
        shedder->burst_ends_us = now_us + SHEDDER_BURST_US;
    shedder->calm_from_us = now_us + SHEDDER_CALM_US;
    return now_us < shedder->burst_ends_us;
}

bool shedder_is_flooded(const struct shedder *shedder, int64_t now_us)
{
    int64_t last_excess_us = shedder->calm_from_us - SHEDDER_CALM_US;
    return last_excess_us >= shedder->burst_ends_us && now_us < shedder->calm_from_us;
}
