/* What the Redis client takes and gives. */
#pragma once

#include <hiredis/hiredis.h>

#include "loopio/loop.h"

struct lio_redis_address {
    const char *host;
    int port;
};

/* Each is a PEM file, or NULL: for the system's authorities, and for no certificate of our own. */
struct lio_tls_options {
    const char *ca;
    const char *certificate;
    const char *key;
};

struct lio_redis_options {
    const struct lio_redis_address *addresses; /* one, or some nodes of a cluster */
    size_t address_count;
    bool cluster;
    const char *user;                  /* may be NULL */
    const char *password;              /* may be NULL */
    const struct lio_tls_options *tls; /* NULL for none. With it, ignore SIGPIPE */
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
