#pragma once

#include "loopio/redis_types.h"

enum {
    LIO_REDIS_SLOTS = 16384
};

/* The slot of a Redis Cluster in which a key lives. */
int lio_redis_slot(struct lio_redis_arg key);
