/*
 * What an operator's work needs, for feedctl and for the console. It has a thread to itself, and
 * turns a loop of its own whenever it waits.
 */
#pragma once

#include "base/join.h"
#include "base/progress.h"
#include "bus/bus.h"
#include "cache/timelines.h"
#include "store/pg/store.h"

struct ops {
    const struct settings *settings;
    progress_fn *progress;
    char operator_name[160]; /* who is at work, for the history of the settings: user@host */
    struct lio_loop *loop;
    struct store *store;
    struct cluster cluster;      /* see ops_load_cluster() */
    struct timelines *timelines; /* see ops_timelines() */
    struct bus *bus;             /* see ops_bus() */
    struct error bus_error;
};

/* It asks no server yet. `settings` must outlive it. */
void ops_init(struct ops *ops, const struct settings *settings, progress_fn *progress);
void ops_fini(struct ops *ops);

/* Loads the shard map, into `cluster` and the store. */
bool ops_load_cluster(struct ops *ops, struct error *error);

/* Waits until no other feedctl is changing the schema or the map. It lasts as long as the store. */
bool ops_take_admin_lock(struct ops *ops, struct error *error);

/* Redis and NATS, each connected at its first use. The bus is NULL if [nats] is not valid. */
struct timelines *ops_timelines(struct ops *ops);
struct bus *ops_bus(struct ops *ops);

/* Asks every process to tick now. It only saves time, and does nothing until NATS is reached. */
void ops_hint(struct ops *ops);

/* Replaces the store with one that waits longer for each answer. */
void ops_set_query_timeout(struct ops *ops, int64_t timeout_ms);

/* Waits for one operation: pass ops_on_done and a zeroed `struct ops_call`, then ops_wait(). */
struct ops_call {
    bool done;
    struct error error;
};

void ops_on_done(void *context, const struct error *error);
bool ops_wait(struct ops *ops, struct ops_call *call, struct error *error);

/* Waits for any number of operations, each started with join_done and join_add(&calls->join). */
struct ops_calls {
    struct ops_call call;
    struct join join;
};

void ops_calls_init(struct ops_calls *calls);
bool ops_calls_wait(struct ops *ops, struct ops_calls *calls, struct error *error);

/* The user with a name that has been checked. */
struct user ops_user(const struct ops *ops, const char *name);

/* Paces a loop that asks the same question until a deadline: quickly at first, then less often. */
struct ops_poll {
    int64_t started_us;
    int64_t timeout_ms;
};

struct ops_poll ops_poll_start(int64_t timeout_ms);

/* Pauses before the next try. False once the time is up. */
bool ops_poll_again(struct ops *ops, const struct ops_poll *poll);

/* A catch-up request: returns once every live process knows all that was committed before this
 * call. */
bool ops_catch_up(struct ops *ops, struct error *error);
