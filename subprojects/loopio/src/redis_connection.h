/* The connection to one Redis server. It opens itself, and opens again after any failure. */
#pragma once

#include "redis_call.h"
#include "tls.h"

struct lio_redis_connection;

/* What the connections of a client share. It outlives them. */
struct lio_redis_tls {
    SSL_CTX *context;
    const char *failure; /* why there is no context */
    char *given_host;    /* for a node that a cluster names only by its address */
};

/* Takes back a call with its result, to complete it or to send it again. */
typedef void lio_redis_return_fn(void *context, struct lio_redis_call *call,
                                 const struct lio_redis_result *result);

/* Its numbers start at `first_number`. `tls` may be NULL. */
struct lio_redis_connection *
lio_redis_connection_new(struct lio_loop *loop, const struct lio_redis_options *options,
                         const struct lio_redis_tls *tls, uint64_t first_number,
                         lio_redis_return_fn *on_return, void *context);

/* Returns every call as failed, also those that are submitted meanwhile. */
void lio_redis_connection_free(struct lio_redis_connection *connection);

/* Takes over the call, and returns it later through `on_return`. */
void lio_redis_connection_submit(struct lio_redis_connection *connection,
                                 struct lio_redis_call *call);

/*
 * Names the socket that a call submitted now would be sent on, and changes whenever submitted calls
 * may have been lost. 0 if the call would be turned away.
 */
uint64_t lio_redis_connection_number(const struct lio_redis_connection *connection);

bool lio_redis_connection_is_idle(const struct lio_redis_connection *connection);
