/* Logical shards. Which shard holds what is part of the stored format. */
#pragma once

#include <stdint.h>

enum {
    SHARD_COUNT = 256,
};

/* A user's relations, author index and keys: the low byte of their number. */
int shard_of_user(int64_t user);

/* A post's body: the low byte of XXH3-64 over the big-endian id. */
int shard_of_post(int64_t id);
