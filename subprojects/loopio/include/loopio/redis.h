/* A pipelined client of a Redis or a Redis Cluster that connects, times out and reconnects. */
#pragma once

#include "loopio/redis_types.h"

struct lio_redis;

/* Copies the options. After a failure, commands fail at once until the server is reached again. */
struct lio_redis *lio_redis_new(struct lio_loop *loop, const struct lio_redis_options *options);

/* Fails what is waiting, and whatever those callbacks start, before it returns. */
void lio_redis_free(struct lio_redis *redis);

/*
 * Sends a command, whose name is the first argument and whose key is the second. The arguments are
 * copied. On a cluster, MOVED and ASK are followed. TRYAGAIN is left to the caller, who can do
 * better than wait: it means that the keys are on two nodes for now, so each must go by itself.
 */
void lio_redis_command(struct lio_redis *redis, const struct lio_redis_arg *args, size_t count,
                       lio_redis_fn *done, void *context);

/* The same for a command without a key, to the primary with this number, from 0. */
void lio_redis_command_to(struct lio_redis *redis, size_t server, const struct lio_redis_arg *args,
                          size_t count, lio_redis_fn *done, void *context);

/* The same, to the server that a result's `connection` was to. */
void lio_redis_command_on(struct lio_redis *redis, uint64_t connection,
                          const struct lio_redis_arg *args, size_t count, lio_redis_fn *done,
                          void *context);

/*
 * Runs a Lua script by its digest, and by its text where the server does not know it. `script` is
 * known by its address and must outlive the client. The first `key_count` arguments are keys.
 */
void lio_redis_eval(struct lio_redis *redis, const char *script, const struct lio_redis_arg *args,
                    size_t count, size_t key_count, lio_redis_fn *done, void *context);
