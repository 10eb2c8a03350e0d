/* Waiting, for feedctl: each of these runs the loop until the answer is in. */
#pragma once

#include "store/pg/store.h"

/* An asynchronous call to wait for: pass it call_done and a zeroed `struct call`. */
struct call {
    bool done;
    struct error error;
};

void call_done(void *context, const struct error *error);
bool call_wait(struct lio_loop *loop, struct call *call, struct error *error);

/* Both in one. The arguments of `function` follow it, except for `done` and `context`. */
#define WAIT_FOR(loop, error, function, ...)        \
    __extension__({                                 \
        struct call awaited = {0};                  \
        function(__VA_ARGS__, call_done, &awaited); \
        call_wait(loop, &awaited, error);           \
    })

/* A query. NULL on failure; otherwise the caller ends with PQclear(). */
PGresult *store_wait(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                     struct error *error);
PGresult *store_wait_by_map(struct store *store, int node, const char *sql,
                            struct lio_pg_params *params, struct error *error);

/* The same, with each row read into `result`. */
bool store_read_by_map(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                       store_read_fn *read, void *result, struct error *error);
bool store_read(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                store_read_fn *read, void *result, struct error *error);

/* The same where the rows do not matter. */
bool store_execute(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                   struct error *error);
