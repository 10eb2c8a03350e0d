/* feedctl does one thing at a time: it has a loop of its own, and runs it whenever it waits. */
#pragma once

#include "base/join.h"
#include "ops/backoff.h"
#include "ops/ops.h"
#include "store/admin/wait.h"

/* Gives `ops` its loop and a store, and asks no server yet. `settings` must outlive it. */
void blocking_init(struct ops *ops, const struct settings *settings);
void blocking_fini(struct ops *ops);

/* Loads the shard map, into `ops->cluster` and the store. */
bool load_cluster(struct ops *ops, struct error *error);

/* Finds out which keys in Redis are this installation's. */
bool claim_namespace(struct ops *ops, struct error *error);

/* Replaces the store with one that waits longer for each answer. */
void set_query_timeout(struct ops *ops, int64_t timeout_ms);

/* Any number of calls to wait for, each started with join_done and join_add(&calls->join). */
struct calls {
    struct call call;
    struct join join;
};

void calls_init(struct calls *calls);
bool calls_wait(struct lio_loop *loop, struct calls *calls, struct error *error);

/* Pauses before the next try. False once the time is up. */
bool wait_to_retry(struct ops *ops, const struct backoff *backoff);

/* Waits a moment for a connection to NATS. */
bool wait_for_nats(struct ops *ops, struct error *error);

/* Returns once every live process knows all that was committed before this call. */
bool wait_for_catch_up(struct ops *ops, struct error *error);

/* Waits until no other feedctl is changing the schema or the map. It lasts as long as the store. */
bool take_admin_lock(struct ops *ops, struct error *error);
