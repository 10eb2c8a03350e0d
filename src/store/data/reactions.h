/*
 * Likes, replies and reposts are recorded and counted on the shard of whoever makes them. A post's
 * counts and likers are gathered from every server.
 */
#pragma once

#include "base/words.h"
#include "feed/reader_state.h"
#include "store/data/relations.h"

struct like {
    struct user user;
    int64_t post;
    bool wanted;
    int64_t imported_us; /* when it was made, for an import, which never overrules a user */
};

struct like_commit {
    enum write_outcome outcome;
    int64_t version; /* the like's value in the reader's state, or 0 if it did not change */
};

void reactions_commit_like(struct store *store, const struct like *like, struct like_commit *commit,
                           done_fn *done, void *context);

/* Sets the rest of an entry whose key is a post. `kinds` are those of reactions. */
void reactions_load_own(struct store *store, int64_t user, const struct words *kinds,
                        struct reader_entry *entry, done_fn *done, void *context);

/* It starts as zero. */
void reactions_load_recent(struct store *store, int64_t user, const struct words *kinds,
                           struct recent_reactions *recent, done_fn *done, void *context);

/* As relations_list(). */
void reactions_list_likers(struct store *store, int64_t post, struct list_position position,
                           size_t limit, struct related_users *likers, done_fn *done,
                           void *context);

/* The same for the posts that a user likes. */
void reactions_list_liked(struct store *store, int64_t user, struct list_position position,
                          size_t limit, struct related_users *posts, done_fn *done, void *context);

/* Gives the likes and replies of plain reposts to their `originals`, a JSON object by repost. */
void reactions_move_to_originals(struct store *store, const char *originals, done_fn *done,
                                 void *context);
