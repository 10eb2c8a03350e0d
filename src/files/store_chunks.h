/* Who holds which chunk. */
#pragma once

#include "files/file.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

enum {
    CHUNK_WRITE_MS = 300000, /* no write of a chunk goes on for longer than this */
    RELEASES_MAX = 32,
};

struct uploader {
    struct user user; /* without a name where feedd itself sends for them */
    int64_t quota;
};

/* One user's hold on a chunk. */
struct chunk_claim {
    enum write_outcome outcome;
    int64_t id;
    struct chunk chunk;
    bool is_confirmed;
};

/*
 * These three come in this order, with the write of the bytes before the last. They set the
 * claim's outcome and id, the generation, and whether it is confirmed.
 */
void chunk_reserve(struct store *store, const struct uploader *owner, const void *bytes,
                   struct chunk_claim *claim, done_fn *done, void *context);
void chunk_hold(struct store *store, struct chunk_claim *claim, done_fn *done, void *context);
void chunk_confirm(struct store *store, int64_t owner, bool is_written, struct chunk_claim *claim,
                   done_fn *done, void *context);

struct release {
    int64_t shard; /* of the user */
    int64_t claim;
    struct chunk chunk;
};

struct releases {
    bool has_more; /* waste that has yet to become a release */
    size_t count;
    struct release items[RELEASES_MAX];
};

void chunks_collect(struct store *store, int node, struct releases *releases, done_fn *done,
                    void *context);

/* The first sets the generation if its bytes are to be removed, and the second says that they are.
 */
void chunk_release(struct store *store, struct release *release, done_fn *done, void *context);
void chunk_note_removed(struct store *store, const struct release *release, done_fn *done,
                        void *context);
void release_complete(struct store *store, const struct release *release, done_fn *done,
                      void *context);

void chunks_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                        void *context);
