#include "feed/shard.h"

#include <xxhash.h>

#include "base/buf.h"

int shard_of_user(int64_t user)
{
    return (int)((uint64_t)user % SHARD_COUNT);
}

int shard_of_post(int64_t id)
{
    char bytes[sizeof id];
    be64_store(bytes, id);
    return (int)(XXH3_64bits(bytes, sizeof bytes) % SHARD_COUNT);
}
