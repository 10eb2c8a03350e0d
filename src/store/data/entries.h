/* What users have chosen, on their own shards. feed/entry.h says what an entry is. */
#pragma once

#include "feed/entry.h"
#include "feed/merge.h"
#include "feed/role.h"
#include "store/data/relations.h"

struct entry_change {
    struct user owner; /* feedd's own changes need no name */
    struct entry entry;
    enum relation_action action;
    int64_t since; /* for an import, which sets only what was never set */
};

struct entry_commit {
    enum write_outcome outcome;
    int64_t outbox_id; /* 0 unless the owner's timeline must go */
};

void entries_commit(struct store *store, const struct entry_change *change,
                    struct entry_commit *commit, done_fn *done, void *context);

/* Why a change was not committed, in `error`; NULL if it was, or did not need to be. */
const struct error *entries_refusal(const struct entry_change *change, enum write_outcome outcome,
                                    struct error *error);

/* For a collection without tags. `*stands` stays as it is if there never was such an entry. */
void entries_check(struct store *store, int64_t owner, enum collection collection, int64_t target,
                   bool *stands, done_fn *done, void *context);

/* The entries with one tag that an owner has, or else those that any owners have on a target. */
struct entry_query {
    enum collection collection;
    int64_t tag;
    int64_t owner;
    int64_t target;
    enum role role; /* in place of a group's members, those who have this role */
};

/* As relations_list(), with the targets or the owners. */
void entries_list(struct store *store, const struct entry_query *query,
                  struct list_position position, size_t limit, struct related_users *found,
                  done_fn *done, void *context);

/* It starts as zero. */
struct entry_rows {
    size_t count;
    struct entry items[PAGE_LIMIT_MAX + 1];
    int64_t since[PAGE_LIMIT_MAX + 1]; /* 0 for one that has ended */
};

/* Up to `limit` whole entries of a collection without tags, newest first. */
void entries_load(struct store *store, int64_t owner, enum collection collection,
                  struct list_position position, size_t limit, struct entry_rows *rows,
                  done_fn *done, void *context);

/* The next PAGE_LIMIT_MAX of all that an owner has or had. */
void entries_export(struct store *store, int64_t owner, const struct entry *after,
                    struct entry_rows *rows, done_fn *done, void *context);

/* Sets `found` to owner, collection, tag ... for up to `limit` entries from each server. */
void entries_list_on(struct store *store, int64_t target, size_t limit, struct numbers *found,
                     done_fn *done, void *context);
