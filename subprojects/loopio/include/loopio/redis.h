/* A pipelined Redis client that connects, times out and reconnects by itself. */
#pragma once

#include <hiredis/hiredis.h>

#include "loopio/loop.h"

struct lio_redis;

struct lio_redis_options {
    const char *host;
    int port;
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
    uint64_t connection;     /* from 1, and different after each reconnection */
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

/* Sends a command, whose name is the first argument. The arguments are copied. */
void lio_redis_command(struct lio_redis *redis, const struct lio_redis_arg *args, size_t count,
                       lio_redis_fn *done, void *context);

/*
 * Runs a Lua script by its digest, and by its text where the server does not know it. `script` is
 * known by its address and must outlive the client. The first `key_count` arguments are keys.
 */
void lio_redis_eval(struct lio_redis *redis, const char *script, const struct lio_redis_arg *args,
                    size_t count, size_t key_count, lio_redis_fn *done, void *context);
