/*
 * One thread's connections to the PostgreSQL servers. The other folders of store/ hold the queries;
 * each takes a store, copies its input unless it says otherwise, and completes on the loop.
 */
#pragma once

#include <loopio/pg.h>

#include "base/shedder.h"
#include "store/pg/cluster.h"
#include "store/pg/scan_queue.h"

/* Each kind of work has its own connections, so that the slow cannot hold up the quick. */
enum store_lane {
    STORE_LOOKUP, /* reads of a few rows */
    STORE_SCAN,   /* reads over many users: at most limits.rebuilds at a time */
    STORE_WRITE,
    STORE_LANES,
};

/* A service witnesses the time, so its writes pass over a jump of a server's clock. Only a
 * service's writes report acts. */
enum store_user {
    STORE_FOR_SERVICE,
    STORE_FOR_TOOL,
};

struct store;

typedef void store_rows_fn(void *context, const PGresult *rows, const struct error *error);

/*
 * Until store_set_cluster(), node N is line N of [servers], and no query may need a shard.
 * `settings` must outlive the store. A query fails after `timeout_ms`.
 */
struct store *store_new(struct lio_loop *loop, const struct settings *settings, int64_t timeout_ms,
                        enum store_user user);

/* Copies the cluster. Connections stay open to the servers that are still in it. */
void store_set_cluster(struct store *store, const struct cluster *cluster);
const struct cluster *store_cluster(const struct store *store);

/*
 * Work that a server refuses for an old map waits for a new one, and is then routed again.
 * Meanwhile `look` is called every few milliseconds, to set the cluster if it can. Without it, such
 * work fails with STATUS_MOVED.
 */
void store_follow_map(struct store *store, lio_fn *look, void *context);

/* While `shedder` is flooded, writes gather for longer. It must outlive the store. */
void store_follow_load(struct store *store, const struct shedder *shedder);

bool store_is_idle(const struct store *store);
void store_wait_until_idle(struct store *store);

/* Turns the loop until what is waiting has ended, so that no accepted write is cut short. */
void store_free(struct store *store);

#define STORE_FOREACH_NODE(node, store) CLUSTER_FOREACH_NODE (node, store_cluster(store))

const char *store_server_name(const struct store *store, int node);
int store_node_of_user(const struct store *store, int64_t user);
int store_node_of_post(const struct store *store, int64_t id);

/* For the files of store/. `sql` is static; `params` may be NULL and is left empty. */
void store_query(struct store *store, int node, enum store_lane lane, const char *sql,
                 struct lio_pg_params *params, store_rows_fn *done, void *context);

/*
 * The same for a read of shards, which the server refuses if the store's map is too old for it.
 * Writes need no such help: their routines check each shard.
 */
void store_query_by_map(struct store *store, int node, enum store_lane lane, const char *sql,
                        struct lio_pg_params *params, store_rows_fn *done, void *context);

/* The same in the lane of scans, within the requester's share and only while they wait. */
void store_scan_by_map(struct store *store, int node, struct scan_request scan, const char *sql,
                       struct lio_pg_params *params, store_rows_fn *done, void *context);

/* Adds the version of the map to `params`, and returns the read with that check. */
const char *store_check_map(struct store *store, const char *sql, struct lio_pg_params *params);

/* Ends once the store's map is another than `version`, or with STATUS_MOVED. */
void store_await_map(struct store *store, int64_t version, done_fn *done, void *context);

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

void store_call_by_map(struct store *store, int node, const struct statement *statement,
                       struct lio_pg_params *params, void *result, done_fn *done, void *context);

/* The same with one number as its only parameter. */
void store_call_with(struct store *store, int node, const struct statement *statement,
                     int64_t number, void *result, done_fn *done, void *context);

const struct settings *store_settings(const struct store *store);
struct lio_loop *store_loop(struct store *store);

/* For batch.c. The store frees what is in the map, and is not idle while a call is held. */
struct map *store_batch_queues(struct store *store);
bool store_is_flooded(const struct store *store, int64_t now_us);
void store_hold(struct store *store);
void store_release(struct store *store);
