/* Shares one server's connections for scans between users, and drops scans that nobody wants. */
#pragma once

#include <loopio/pg.h>

#include "base/requester.h"

struct scan_request {
    const struct requester *requester; /* may be NULL */
    size_t probes;                     /* about how many index lookups the statement makes */
};

struct scan_queue;

/* Nothing else may send queries to `pg`, which has so many connections. */
struct scan_queue *scan_queue_new(struct lio_loop *loop, struct lio_pg *pg, size_t connections);

/* Only once every scan has ended. */
void scan_queue_free(struct scan_queue *queue);

/* As lio_pg_query(). It fails with LIO_FULL if too much is waiting, in all or for this user. */
void scan_queue_add(struct scan_queue *queue, struct scan_request request, const char *sql,
                    struct lio_pg_params *params, lio_pg_fn *done, void *context);
