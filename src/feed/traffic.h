/* What a process has served lately: sums in which each event fades with its age. */
#pragma once

#include "feed/shard.h"

enum {
    TRAFFIC_MEMORY_S = 600, /* an event of this age counts 1/e */
    SHARD_LOAD_MEMORY_S = 30,
};

/* Time fades like the events, so a count over `seconds` is a rate from the first moment on. */
struct traffic {
    double seconds;
    double pages;
    double posts;
};

/* Zero has seen nothing. */
struct traffic_meter {
    struct traffic recent;
    int64_t read_us;
    uint64_t pages;
    uint64_t posts;
};

/* Takes a reading of the process's counters. The first only starts the meter. */
void traffic_meter_read(struct traffic_meter *meter, int64_t now_us, uint64_t pages,
                        uint64_t posts);

/* The same for the calls to each shard, with a shorter memory. */
struct shard_meter {
    double seconds;
    double recent[SHARD_COUNT];
    int64_t read_us;
    uint64_t calls[SHARD_COUNT];
};

void shard_meter_read(struct shard_meter *meter, int64_t now_us, const uint64_t calls[SHARD_COUNT]);
int64_t shard_meter_per_minute(const struct shard_meter *meter, int shard);
