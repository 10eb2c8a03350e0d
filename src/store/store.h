/*
 * One thread's connections to the PostgreSQL servers. The other headers in this folder hold the
 * queries; each takes a store, copies its input unless it says otherwise, and completes on the
 * loop.
 */
#pragma once

#include <loopio/pg.h>

#include "base/settings.h"
#include "base/status.h"
#include "feed/shard.h"
#include "feed/user.h"

/* Servers are known by their node number. The home server also holds what has no shard. */
enum {
    STORE_HOME = 0
};

/* What `feedctl migrate` fixes for an installation. */
struct cluster {
    int64_t id;
    uint8_t hash_key[USER_HASH_KEY_SIZE];
    int server_count;
    const struct server_setting *servers[SERVERS_MAX]; /* by node; they point into the settings */
    uint8_t node_of_shard[SHARD_COUNT];
};

/* Each kind of work has its own connections, so that the slow cannot hold up the quick. */
enum store_lane {
    STORE_LOOKUP, /* reads of a few rows */
    STORE_SCAN,   /* reads over many users: at most limits.rebuilds at a time */
    STORE_WRITE,
    STORE_LANES,
};

struct store;

typedef void store_rows_fn(void *context, const PGresult *rows, const struct error *error);

/*
 * Until store_set_cluster(), node N is line N of [servers], and no query may need a shard.
 * `settings` and `cluster` must outlive the store. A query fails after `timeout_ms`.
 */
struct store *store_new(struct lio_loop *loop, const struct settings *settings, int64_t timeout_ms);
void store_set_cluster(struct store *store, const struct cluster *cluster);

bool store_is_idle(const struct store *store);

/* Turns the loop until what is waiting has ended, so that no accepted write is cut short. */
void store_free(struct store *store);

int store_server_count(const struct store *store);
const char *store_server_name(const struct store *store, int node);
int store_node_of_user(const struct store *store, int64_t user);
int store_node_of_post(const struct store *store, int64_t id);

/* For this folder's files. `sql` is static; `params` may be NULL and is left empty. */
void store_query(struct store *store, int node, enum store_lane lane, const char *sql,
                 struct lio_pg_params *params, store_rows_fn *done, void *context);

/* Reads one row into a caller's result. */
typedef void store_read_fn(struct lio_pg_row *row, void *result);

struct statement {
    const char *sql;
    enum store_lane lane;
    store_read_fn *read; /* NULL if the rows do not matter */
};

/* The same, with each row read into `result`, which must live until `done`. */
void store_call(struct store *store, int node, const struct statement *statement,
                struct lio_pg_params *params, void *result, done_fn *done, void *context);

/* The same with one number as its only parameter. */
void store_call_with(struct store *store, int node, const struct statement *statement,
                     int64_t number, void *result, done_fn *done, void *context);

/* The same for tools: turns the loop until the answer is in. NULL on failure, else PQclear() it. */
PGresult *store_wait(struct store *store, int node, const char *sql, struct lio_pg_params *params,
                     struct error *error);

struct batches *store_batches(struct store *store);
