/*
 * What the operations in this folder work with, for feedctl and for the console. An operation
 * borrows its arguments until it calls `done`, which it does exactly once. Nothing here waits.
 */
#pragma once

#include "base/progress.h"
#include "bus/bus.h"
#include "cache/timelines.h"
#include "store/pg/store.h"

/* Its owner frees the store, the cluster, and the clients that it has not lent. */
struct ops {
    const struct settings *settings;
    progress_fn *progress;
    char operator_name[160]; /* who is at work, for the history of the settings: user@host */
    struct lio_loop *loop;
    struct cluster cluster;      /* empty until the owner loads it */
    _Atomic int64_t namespace;   /* likewise */
    struct store *store;         /* see ops_open_store() */
    struct timelines *timelines; /* see ops_timelines() */
    struct bus *bus;             /* see ops_bus() */
    struct error bus_error;
};

/* It asks no server yet. `loop` and `settings` must outlive it. */
void ops_init(struct ops *ops, struct lio_loop *loop, const struct settings *settings,
              progress_fn *progress);

/* A new store, with the cluster if it is loaded. Its timeout is at least postgres.timeout. */
void ops_open_store(struct ops *ops, int64_t timeout_ms);

/*
 * Redis and NATS, each connected at its first use unless the owner has lent a client. The bus is
 * NULL if [nats] is not valid.
 */
struct timelines *ops_timelines(struct ops *ops);
struct bus *ops_bus(struct ops *ops);

/* Asks every process to tick now. It only saves time, and does nothing until NATS is reached. */
void ops_hint(struct ops *ops);
