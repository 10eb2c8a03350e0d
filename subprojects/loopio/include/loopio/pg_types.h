/* What the PostgreSQL client takes and gives. */
#pragma once

#include <libpq-fe.h>

#include "loopio/loop.h"
#include "loopio/pg_values.h"

struct lio_pg_options {
    const char *conninfo; /* target_session_attrs is `primary` unless it says otherwise */
    /* One statement to run first on each connection, with 0 for $1. Behind a pooler it runs first
     * in each transaction, with 1, and must set nothing beyond that. May be NULL. */
    const char *setup;
    size_t connections;  /* at most; another is opened only when all the open ones are busy */
    uint64_t timeout_ms; /* a connection that owes an answer and is silent this long is dropped */
    size_t max_waiting;  /* queries beyond this many get LIO_FULL */
    lio_state_fn *on_state; /* may be NULL */
    void *context;
};

/* Lives until the callback returns. */
struct lio_pg_result {
    enum lio_status status;
    const char *cause;    /* unless LIO_OK; one line */
    const char *sqlstate; /* if LIO_REFUSED */
    const PGresult *rows; /* if LIO_OK; in binary format */
};

typedef void lio_pg_fn(void *context, const struct lio_pg_result *result);
