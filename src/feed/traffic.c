#include "feed/traffic.h"

#include <math.h>

void traffic_meter_read(struct traffic_meter *meter, int64_t now_us, uint64_t pages, uint64_t posts)
{
    if (meter->read_us != 0) {
        struct traffic *recent = &meter->recent;
        double seconds = (double)(now_us - meter->read_us) / 1e6;
        double kept = exp(-seconds / TRAFFIC_MEMORY_S);
        recent->seconds = recent->seconds * kept + seconds;
        recent->pages = recent->pages * kept + (double)(pages - meter->pages);
        recent->posts = recent->posts * kept + (double)(posts - meter->posts);
    }
    meter->read_us = now_us;
    meter->pages = pages;
    meter->posts = posts;
}

void shard_meter_read(struct shard_meter *meter, int64_t now_us, const uint64_t calls[SHARD_COUNT])
{
    double seconds = meter->read_us != 0 ? (double)(now_us - meter->read_us) / 1e6 : 0;
    double kept = exp(-seconds / SHARD_LOAD_MEMORY_S);
    meter->seconds = meter->seconds * kept + seconds;
    meter->read_us = now_us;
    for (int shard = 0; shard < SHARD_COUNT; shard++) {
        meter->recent[shard] =
            meter->recent[shard] * kept + (double)(calls[shard] - meter->calls[shard]);
        meter->calls[shard] = calls[shard];
    }
}

int64_t shard_meter_per_minute(const struct shard_meter *meter, int shard)
{
    return llround(meter->recent[shard] * 60 / fmax(meter->seconds, 1));
}
