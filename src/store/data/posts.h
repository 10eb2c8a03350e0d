/* A post on its author's server: the commit points of posting and deleting, and the app's keys. */
#pragma once

#include "feed/content.h"
#include "store/pg/store.h"

enum commit_outcome {
    COMMIT_CREATED = 1,
    COMMIT_REPEATED = 2,  /* an earlier request with this Idempotency-Key created it */
    COMMIT_KEY_KNOWN = 3, /* the app's key names a post already, or it is reposted already */
    COMMIT_KEY_DELETED = 4,
    COMMIT_RETRY_DIFFERS = 5,
    COMMIT_COLLISION = 6,
    COMMIT_ERASED = 7,
    COMMIT_WITHHELD = 8, /* it repeats nothing, and was not to be created */
};

struct post_commit {
    enum commit_outcome outcome;
    int64_t id;
    int64_t followers; /* this and `pulled` are for COMMIT_CREATED, and zero if it is unlisted */
    bool pulled;
};

struct post_request {
    const char *id; /* the request's */
    const struct user *author;
    const struct content *content;
    const struct post_links *links; /* or NULL for none */
    const char *retry_key;          /* the Idempotency-Key, or NULL */
    int64_t fingerprint;            /* with a retry key */
    int64_t threshold;
    int64_t time_ms; /* as the process witnesses it */
    bool may_create;
};

void posts_commit(struct store *store, const struct post_request *request,
                  struct post_commit *commit, done_fn *done, void *context);

/* Both stay 0 for a key that names no post. */
struct deletion_commit {
    int64_t outbox_id;
    int64_t post;
    bool was_repost; /* a plain one */
};

/* Deletes by `key` unless that is NULL, else by `id`. */
void posts_commit_deletion(struct store *store, int64_t author, int64_t id, const char *key,
                           struct deletion_commit *commit, done_fn *done, void *context);

/* Takes a reply out of its thread. */
void posts_commit_detachment(struct store *store, int64_t author, int64_t id, int64_t *outbox_id,
                             done_fn *done, void *context);

/* `id` stays as it is for a key that names no post, or a deleted one. */
void posts_find_key(struct store *store, int64_t author, const char *key, int64_t *id,
                    done_fn *done, void *context);

/* Whether readers pull the post. `pulled` stays as it is for one that is deleted. */
void posts_load_pulled(struct store *store, int64_t author, int64_t id, bool *pulled, done_fn *done,
                       void *context);

/* Tells the author's server, for its counts. Of two calls, that with the higher `version` holds. */
void posts_copy_hiding(struct store *store, int64_t author, int64_t id, bool hidden,
                       int64_t version, done_fn *done, void *context);
