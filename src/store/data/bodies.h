/* Posts in the shard of their own id. A `post` to be loaded starts as zero, and stays so if absent.
 */
#pragma once

#include "base/numbers.h"
#include "feed/post.h"
#include "store/pg/store.h"

void bodies_load(struct store *store, int64_t id, struct post *post, done_fn *done, void *context);

/* It starts as zero. */
struct counted_post {
    struct post post;
    struct buf subtotals; /* a struct subtotal for each server that has any */
    struct buf tallies;   /* of struct tally */
    bool answered[SERVERS_MAX];
};

/* The body and the counts, by one query to every server. A failure leaves what the others gave. */
void bodies_load_counted(struct store *store, int64_t id, struct counted_post *found, done_fn *done,
                         void *context);
void counted_post_fini(void *result);

struct links_text {
    char text[7 * sizeof ",-9223372036854775808" + 2];
};

/* As the routines take them. The result is in `out`. */
const char *bodies_spell_links(struct links_text *out, const struct post_links *links);

/* These two can be replayed in any order: a tombstone wins, and a body overwrites nothing. */
void bodies_write(struct store *store, const struct post *post, done_fn *done, void *context);
void bodies_tombstone(struct store *store, int64_t id, int64_t author, done_fn *done,
                      void *context);

struct edit_commit {
    int64_t outbox_id; /* 0 unless it has hidden or shown the post */
    bool is_too_large; /* its meta would be, so nothing has changed */
    bool is_refused;   /* it is hidden, and not this user's to change */
    struct post post;  /* as it then is */
};

void bodies_edit(struct store *store, int64_t id, const struct post_edit *edit,
                 struct edit_commit *commit, done_fn *done, void *context);

void bodies_detach(struct store *store, int64_t id, done_fn *done, void *context);

/* Takes a user out of some of the posts that mention them. It sets `*had_any`, or leaves it. */
void bodies_forget_mentions(struct store *store, int64_t user, bool *had_any, done_fn *done,
                            void *context);

struct found_links {
    int64_t post;
    int64_t reply_to; /* which may differ from the stored one, if that is a plain repost */
    struct post_links links;
    bool is_whole; /* or else only the post's own thread is known */
};

void bodies_store_links(struct store *store, const struct found_links *found, done_fn *done,
                        void *context);

/*
 * Adds author, id, author, id ... for the posts that depend on any of `causes`, up to `limit` from
 * each server, and the same with each of a post's sources in place of its author. A cause is an
 * original, or a user among a post's links.
 */
void bodies_list_dependents(struct store *store, const struct numbers *causes, size_t limit,
                            struct numbers *posts, done_fn *done, void *context);
