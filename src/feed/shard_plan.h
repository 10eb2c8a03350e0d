/* Which shards to move, so that each server has its weight's share of them. */
#pragma once

#include "feed/shard.h"

enum {
    SHARD_PLAN_ANY_DONOR = -1
};

/*
 * Changes as few entries of `node_of_shard` as it can, and only those of `donor` if that is a node.
 * There are at most SHARD_COUNT nodes, and some weight is above zero.
 */
void shard_plan(uint8_t node_of_shard[SHARD_COUNT], const int64_t *weights, int node_count,
                int donor);
