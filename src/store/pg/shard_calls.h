/* How many calls this process has made to each shard, from all its threads. */
#pragma once

#include "feed/shard.h"

void shard_calls_add(int shard);
void shard_calls_read(uint64_t calls[SHARD_COUNT]);
