/*
 * Likes, replies and reposts are recorded and counted on the shard of whoever makes them. A post's
 * counts and likers are gathered from every server.
 */
#pragma once

#include "feed/post.h"
#include "store/data/relations.h"

struct like {
    struct user user;
    int64_t post;
    bool wanted;
    int64_t imported_us; /* when it was made, for an import, which never overrules a user */
};

void reactions_commit_like(struct store *store, const struct like *like,
                           enum write_outcome *outcome, done_fn *done, void *context);

/* Adds to `counts`. */
void reactions_gather_counts(struct store *store, int64_t post, struct counts *counts,
                             done_fn *done, void *context);

void reactions_load_own(struct store *store, int64_t user, int64_t post, struct reaction *reaction,
                        done_fn *done, void *context);

/* As relations_list(). */
void reactions_list_likers(struct store *store, int64_t post, struct list_position position,
                           size_t limit, struct related_users *likers, done_fn *done,
                           void *context);

/* Puts the posts whose counts have changed on a server into its change log. */
void reactions_log_changed_counts(struct store *store, int node, done_fn *done, void *context);
