/*
 * The outbox: a row for each commit whose job is not done. A row stays on the server
 * that minted its id, and holds back the settled point until it is completed or set aside.
 *
 * Whoever works on a fan-out first takes the row's next lease, which also keeps the relay away for
 * five seconds. A job for an earlier lease then finds nothing to do, so repeats die out. Only a
 * small fan-out that starts at once goes without.
 */
#pragma once

#include "base/request_id.h"
#include "feed/post.h"
#include "store/data/relations.h"

enum outbox_kind {
    OUTBOX_NONE = 0,
    OUTBOX_POST = 1,
    OUTBOX_DELETION = 2,
    OUTBOX_RELATION = 3,
    OUTBOX_HIDING = 4,
    OUTBOX_SHOWING = 5,
    OUTBOX_REPOSTS = 6, /* from an upgrade; see reactions_move_to_originals() for its data */
    OUTBOX_ENTRY = 7,   /* one that shapes the actor's feeds */
    OUTBOX_DETACHMENT = 8,
};

/* A claim on a post's fan-out. */
struct fan_out_claim {
    int64_t post;
    int64_t lease;
    int64_t author;
    struct list_position position; /* the followers before here have it */
    struct request_id request;
};

/* Owns its content. Zero is "no such row". */
struct outbox_entry {
    int kind; /* an enum outbox_kind, or a part's own */
    int64_t id;
    struct user actor;
    int64_t attempts;
    bool is_set_aside;

    struct content content; /* a part's, or the body of a post that release 0.1.0 left here */
    bool push;              /* OUTBOX_POST */
    struct fan_out_claim claim;

    int64_t subject; /* the post that is deleted, hidden or shown, or whatever a part puts there */

    struct user other; /* OUTBOX_RELATION */
    struct relation_side side;
};

void outbox_load(struct store *store, int64_t id, struct outbox_entry *entry, done_fn *done,
                 void *context);

/* Takes the lease that follows `lease`. `claim` stays as it is if the row has gone or moved on. */
void outbox_claim(struct store *store, int64_t id, int64_t lease, struct fan_out_claim *claim,
                  done_fn *done, void *context);

/* Claims up to `limit` of a server's overdue rows, oldest first, and adds their ids to `ids`. */
void outbox_claim_overdue(struct store *store, int node, size_t limit, struct numbers *ids,
                          done_fn *done, void *context);

/* Records how far a fan-out has come. With `for_relay`, the rest is due at once. */
void outbox_advance(struct store *store, const struct fan_out_claim *claim, bool for_relay,
                    done_fn *done, void *context);

/* Tells every process, through its tick, not to trust the timelines of this row's users. */
void outbox_mark(struct store *store, int64_t id, done_fn *done, void *context);

/* Marks the row too, and lets the settled point pass it. */
void outbox_set_aside(struct store *store, int64_t id, done_fn *done, void *context);

void outbox_complete(struct store *store, int64_t id, done_fn *done, void *context);

/* The two steps that make a pulled post of one whose fan-out has been given up. */
void outbox_demote(struct store *store, int64_t author, int64_t id, done_fn *done, void *context);
void outbox_complete_as_pulled(struct store *store, int64_t id, done_fn *done, void *context);

/* False for an id that an import or a retired server has minted. */
bool outbox_can_hold(const struct store *store, int64_t id);
