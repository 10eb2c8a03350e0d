/* The connections to a Redis Cluster, and which of them serves each slot. */
#pragma once

#include "redis_connection.h"

struct lio_redis_cluster;

/* Returns a call to send in place of one that was refused, such as with its script, or NULL. */
typedef struct lio_redis_call *lio_redis_amend_fn(void *context, struct lio_redis_call *call,
                                                  const struct lio_redis_result *result);

struct lio_redis_cluster *lio_redis_cluster_new(struct lio_loop *loop,
                                                const struct lio_redis_options *options,
                                                const struct lio_redis_tls *tls,
                                                lio_redis_amend_fn *amend, void *context);

/* Fails every call, also those that are submitted meanwhile. */
void lio_redis_cluster_free(struct lio_redis_cluster *cluster);

/* Takes over the call, and completes it later. */
void lio_redis_cluster_submit(struct lio_redis_cluster *cluster, struct lio_redis_call *call);

/* The same for the node that a connection's number belongs to. */
void lio_redis_cluster_submit_on(struct lio_redis_cluster *cluster, uint64_t connection,
                                 struct lio_redis_call *call);
