/* The way from an act to its notice: the queue of causes, and the delivery of news. */
#pragma once

#include "base/buf.h"
#include "base/numbers.h"
#include "notifications/causes.h"
#include "store/data/posts.h"

/* It starts as zero. */
struct claim {
    struct buf causes;   /* of struct cause */
    struct numbers rows; /* the key of each: shard, since, serial ... */
};

/*
 * Takes up to `limit` new rows of a server's queue, and as many repeats. Others then leave them
 * alone for 3 s.
 */
void causes_claim(struct store *store, int node, size_t limit, bool takes_repeats,
                  struct claim *claim, done_fn *done, void *context);
void causes_complete(struct store *store, int node, const struct claim *claim, done_fn *done,
                     void *context);

/* `author` stays as it is if there is no such post. */
void causes_load_author(struct store *store, int64_t post, int64_t *author, done_fn *done,
                        void *context);

/* `shown` is the group with only the members who would show, or NULL if no part listens for that.
 */
void news_deliver(struct store *store, const struct news *news, const struct group *shown,
                  done_fn *done, void *context);

/* A notification of the app's own. It borrows its strings, which but for the first may be NULL. */
struct app_notification {
    struct cause cause; /* its type, recipient, subject and actor */
    const char *type_name;
    const char *key;
    const char *data;
    const char *retry_key;
    int64_t fingerprint;
};

struct app_commit {
    enum commit_outcome outcome;
    struct cause cause; /* as it is stored, perhaps by an earlier request */
};

void app_notification_commit(struct store *store, const struct app_notification *notification,
                             struct app_commit *commit, done_fn *done, void *context);

/* Removes some of a server's notifications that are older than `keep_ms`. */
void notifications_sweep(struct store *store, int node, int64_t keep_ms, bool *has_more,
                         done_fn *done, void *context);

/* Removes some of the app's notifications whose actor is `user`. It sets `*had_any`, or leaves it.
 */
void notifications_forget_actor(struct store *store, int64_t user, bool *had_any, done_fn *done,
                                void *context);
