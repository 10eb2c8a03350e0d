/* How far delivery has come on each server, as tools see it. */
#pragma once

#include "store/pg/store.h"

enum {
    BACKLOG_MANY_ATTEMPTS = 3
};

struct backlog {
    int64_t rows;          /* writes that are not yet delivered */
    int64_t oldest;        /* the lowest id among them, or 0 */
    int64_t oldest_age_ms; /* 0 without rows */
    int64_t retried;       /* rows that the relay has tried BACKLOG_MANY_ATTEMPTS times or more */
    int64_t marked;        /* rows whose users are read from PostgreSQL for now */
    int64_t set_aside;     /* which are not among the others */
    int64_t queued;        /* rows in the queues of parts, which are not either */
    int64_t shards;        /* that the server owns */
    int64_t clock;
    int64_t clock_lead_ms; /* how far the ids are ahead of the server's wall clock, if at all */
    int64_t upgrade_tasks; /* indexes and backfills that are not finished */
};

/* Counts the rows up to the id `highest`. `backlog` must live until `done`. */
void backlog_read(struct store *store, int node, int64_t highest, struct backlog *backlog,
                  done_fn *done, void *context);

/* After this, every commit on the server has an id above `id`. */
void backlog_raise_clock(struct store *store, int node, int64_t id, done_fn *done, void *context);
