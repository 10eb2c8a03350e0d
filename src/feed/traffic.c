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
