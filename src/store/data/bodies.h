/* Posts in the shard of their own id. A `post` to be loaded starts as zero, and stays so if absent.
 */
#pragma once

#include "feed/post.h"
#include "store/pg/store.h"

void bodies_load(struct store *store, int64_t id, struct post *post, done_fn *done, void *context);

/* It starts as zero. */
struct counted_post {
    struct post post;
    struct buf subtotals; /* a struct subtotal for each server that has any */
    bool answered[SERVERS_MAX];
};

/* The body and the counts, by one query to every server. A failure leaves what the others gave. */
void bodies_load_counted(struct store *store, int64_t id, struct counted_post *found, done_fn *done,
                         void *context);
void counted_post_fini(void *result);

/* These two can be replayed in any order: a tombstone wins, and a body overwrites nothing. */
void bodies_write(struct store *store, const struct post *post, done_fn *done, void *context);
void bodies_tombstone(struct store *store, int64_t id, int64_t author, done_fn *done,
                      void *context);

/* Gives the post as it then is. */
void bodies_edit(struct store *store, int64_t id, const struct post_edit *edit, struct post *post,
                 done_fn *done, void *context);
