/* Follows, mutes and blocks. Each of two users has a row: their own side, and a copy of the
 * other's. */
#pragma once

#include "base/numbers.h"
#include "feed/relation.h"
#include "store/data/outcome.h"
#include "store/pg/batch.h"

enum {
    RELATION_NEVER_SET = -1, /* for a flag that is NULL in the table */
};

/* What the other user's row mirrors. A mute is private, and stays out of it. */
struct relation_side {
    int64_t version;
    int64_t following; /* the id at which it began, 0 once ended, or RELATION_NEVER_SET */
    int64_t blocking;
    int64_t last_block;
};

enum relation_action {
    ACTION_END = 0,
    ACTION_BEGIN = 1,
    ACTION_KEEP = 2,   /* succeeds only if it has begun already */
    ACTION_LAPSE = 3,  /* ends it only if its time has run out */
    ACTION_ACCEPT = 4, /* begins a follow only if the actor has asked for it */
};

struct relation_change {
    struct user actor;
    struct user other;
    enum relation_kind kind;
    enum relation_action action;
    int64_t until_ms; /* for a mute that ends by itself */

    /* For an import, which sets only what was never set. */
    int64_t since;
    int64_t other_erased_at;
};

struct relation_commit {
    enum write_outcome outcome;
    struct relation_side side; /* its version is also the id of the outbox row */
};

/* The actor's relations of that kind must stay within the limit that `settings` has for it. */
void relations_commit(struct store *store, const struct relation_change *change,
                      const struct settings *settings, struct relation_commit *commit,
                      done_fn *done, void *context);

/* Why a change was not committed, in `error`; NULL if it was, or did not need to be. */
const struct error *relations_refusal(const struct relation_change *change,
                                      const struct settings *settings, enum write_outcome outcome,
                                      struct error *error);

/* Copies `other`'s side into `owner`'s row, and gives the owner's side as it then is. */
void relations_mirror(struct store *store, const struct user *owner, int64_t other,
                      const struct relation_side *other_side, struct relation_side *owner_side,
                      done_fn *done, void *context);

/* `relation` stays as it is between strangers. */
void relations_load(struct store *store, int64_t owner, int64_t other, struct relation *relation,
                    done_fn *done, void *context);

/* Part of a list, newest first. It starts as zero. */
struct related_users {
    struct numbers users;
    bool more;
    struct list_position next; /* of the first user that was left out */
};

#define LIST_START ((struct list_position){INT64_MAX, INT64_MAX})

/* Adds up to `limit` users, from `position` on. */
void relations_list(struct store *store, int64_t owner, enum relation_kind kind,
                    struct list_position position, size_t limit, struct related_users *related,
                    done_fn *done, void *context);

/* A store_read_fn for the columns limit, packed users, and the last one's time. */
void relations_read_list(struct lio_pg_row *row, void *result);

/*
 * For a list that every server has a part of. The statement has a column of packed times and users,
 * and its last three arguments are left for the position and the limit.
 */
void relations_gather_list(struct store *store, const struct batch_statement *statement,
                           struct batch_arguments arguments, struct list_position position,
                           size_t limit, struct related_users *related, done_fn *done,
                           void *context);

/* For the outbox, whose rows hold a side. */
void relations_read_side(struct lio_pg_row *row, void *side);
