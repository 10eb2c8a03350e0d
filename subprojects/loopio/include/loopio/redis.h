/* A pipelined client of a Redis or a Redis Cluster that connects, times out and reconnects. */
#pragma once

#include <hiredis/hiredis.h>

#include "loopio/loop.h"

struct lio_redis;

struct lio_redis_address {
    const char *host;
    int port;
};

struct lio_redis_options {
    const struct lio_redis_address *addresses; /* one, or some nodes of a cluster */
    size_t address_count;
    bool cluster;
    const char *user;       /* may be NULL */
    const char *password;   /* may be NULL */
    uint64_t timeout_ms;    /* with commands waiting and no reply for this long, all of them fail */
    size_t max_waiting;     /* commands beyond this many get LIO_FULL */
    lio_state_fn *on_state; /* may be NULL */
    void *context;
};

/* Lives until the callback returns. */
struct lio_redis_result {
    enum lio_status status;
    const char *cause;       /* unless LIO_OK */
    const redisReply *reply; /* if LIO_OK */
    uint64_t connection;     /* from 1; different for each node, and after each reconnection */
    size_t servers;          /* how many primaries there are */
};

typedef void lio_redis_fn(void *context, const struct lio_redis_result *result);

struct lio_redis_arg {
    const void *data;
    size_t size;
};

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

/*
 * Runs a Lua script by its digest, and by its text where the server does not know it. `script` is
 * known by its address and must outlive the client. The first `key_count` arguments are keys.
 */
void lio_redis_eval(struct lio_redis *redis, const char *script, const struct lio_redis_arg *args,
                    size_t count, size_t key_count, lio_redis_fn *done, void *context);
