/* What each shard holds, and how busy it is. */
#pragma once

#include "store/pg/store.h"

struct shard_usage {
    int64_t posts; /* bodies, without the deleted */
    int64_t rows;  /* of users, posts and follows */
    int64_t calls; /* in a minute, lately, from all processes */
};

/* Each fills in its part of `usage`, which starts as zero and must live until `done`. */
void shard_usage_read_sizes(struct store *store, struct shard_usage usage[SHARD_COUNT],
                            done_fn *done, void *context);
void shard_usage_read_calls(struct store *store, struct shard_usage usage[SHARD_COUNT],
                            done_fn *done, void *context);
