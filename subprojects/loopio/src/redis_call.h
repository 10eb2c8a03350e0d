/* One Redis command with its callback. It keeps its bytes until the reply, so it can be resent. */
#pragma once

#include <sys/queue.h>

#include "loopio/redis_types.h"

struct lio_redis_call {
    STAILQ_ENTRY(lio_redis_call) link;
    lio_redis_fn *done;
    void *context;
    enum lio_status rejection; /* if the connection turned it away */
    const char *script;        /* if it names a script by its digest */
    int slot;                  /* on a cluster; below zero, it is ~N for primary N */
    int redirections;
    size_t count; /* of arguments */
    size_t size;
    char request[];
};

STAILQ_HEAD(lio_redis_calls, lio_redis_call);

struct lio_redis_args {
    const struct lio_redis_arg *items;
    size_t count;
};

struct lio_redis_arg lio_redis_text(const char *text);

/* Encodes a command whose arguments are `head` and then `tail`. free() frees it. */
struct lio_redis_call *lio_redis_call_new(struct lio_redis_args head, struct lio_redis_args tail,
                                          lio_redis_fn *done, void *context);

/* A copy in which `head` takes the place of `old_head`, the same number of first arguments. */
struct lio_redis_call *lio_redis_call_with_head(const struct lio_redis_call *call,
                                                struct lio_redis_args old_head,
                                                struct lio_redis_args head);

/* Runs the callback and frees the call. */
void lio_redis_call_complete(struct lio_redis_call *call, const struct lio_redis_result *result);

/* Removes the first call, or returns NULL. */
struct lio_redis_call *lio_redis_calls_pop(struct lio_redis_calls *calls);
