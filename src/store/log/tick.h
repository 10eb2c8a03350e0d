/* What a process reads from each server to keep its caches true. */
#pragma once

#include "base/numbers.h"
#include "feed/change.h"
#include "store/pg/store.h"

enum {
    /* Marked rows pile up while Redis is down, and must not slow the tick. */
    TICK_MARKS_MAX = 4096
};

/* One snapshot of a server. It starts as zero; tick_fini() frees it. */
struct tick {
    int64_t cluster;
    int64_t node;
    int64_t schema_version;
    int64_t map_version; /* the newest that the server knows of */
    int64_t clock;
    int64_t oldest_open;     /* the lowest id in the outbox, or 0 */
    int64_t outbox_rows;     /* by the server's statistics, which are some seconds behind */
    int64_t log_floor;       /* the change log is complete above this */
    int64_t own_map_version; /* of the last move that took or gave shards here */
    struct changes changes;
    struct numbers subtotals;      /* post, likes, replies, reposts, N, N tags and counts ... */
    struct numbers reader_changes; /* user, key, value ... */
    bool pending_due;              /* some changes have waited long enough for tick_log_pending() */
    struct numbers marked_users;   /* two for each marked row, of TICK_MARKS_MAX rows at most */
    bool has_fsync;
    bool listeners_lag;

    /* Only the home server has these. */
    int64_t namespace; /* 0 until it has been claimed for this instance of the server */
    int64_t epoch;
    int64_t catch_up_request;
    int64_t settings_version;
    char *settings; /* JSON, if newer than the version asked with */
};

struct tick_request {
    int64_t position; /* changes after this are wanted */
    int64_t settled;  /* no outbox row up to here matters */
    int64_t settings_version;
};

void tick_read(struct store *store, int node, const struct tick_request *request, struct tick *tick,
               done_fn *done, void *context);
void tick_fini(struct tick *tick);

/* Answers even where the schema has changed so much that a tick fails. */
void tick_read_schema_version(struct store *store, int node, int64_t *version, done_fn *done,
                              void *context);

/* What a process loads in place of the log that it has missed. It starts as zero. */
struct tick_snapshot {
    struct numbers pulled;      /* author or source, id ..., newest first */
    struct numbers user_states; /* user, state, user, state ... */
    int64_t last_release;       /* of a held post */
};

/* `limit` is for the pulled posts. */
void tick_read_snapshot(struct store *store, int node, size_t limit, struct tick_snapshot *snapshot,
                        done_fn *done, void *context);

/* It starts as zero. */
struct replay {
    bool incomplete;        /* a log no longer reaches back so far */
    struct numbers changes; /* kind, user, post, kind, user, post ... */
};

/*
 * Adds up to `limit` changes after `position` from each log, of those that can take a post out of
 * the reader's feed or alter it.
 */
void tick_replay(struct store *store, int64_t position, int64_t reader, size_t limit,
                 struct replay *replay, done_fn *done, void *context);

/* Moves a server's pending changes into its log. Calls share their statement. */
void tick_log_pending(struct store *store, int node, done_fn *done, void *context);

void tick_raise_clock(struct store *store, int node, int64_t id, done_fn *done, void *context);

/* See schema/routines/clock.sql. */
void tick_witness_time(struct store *store, int node, int64_t unix_ms, done_fn *done,
                       void *context);

/* Drops old entries of the change log, and old idempotency records. */
void tick_sweep(struct store *store, int node, done_fn *done, void *context);
