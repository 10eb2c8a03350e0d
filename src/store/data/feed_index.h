/*
 * The indexes of posts, which are the record that timelines are a cache of: the author index, and
 * those by topic, group and so on. All list a post on its author's shard, from its own commit.
 */
#pragma once

#include "feed/feed.h"
#include "feed/merge.h"
#include "store/pg/store.h"

/*
 * Replaces `list` with the newest posts that the feed's sources have in the window, at least
 * `depth` if there are so many. It asks each server that may have any, and the feed has at least
 * one source. After a failure the list holds what the other servers had.
 */
void feed_index_read(struct store *store, const struct requester *requester,
                     const struct feed *feed, const struct window *window, size_t depth,
                     struct id_list *list, done_fn *done, void *context);

/*
 * The same from the other end, for a feed that has a stream. It lowers `window->before` to where
 * the list ends, so that the list holds every post of the window. Both must live until `done`.
 */
void feed_index_read_forward(struct store *store, const struct requester *requester,
                             const struct feed *feed, struct window *window, size_t depth,
                             struct id_list *list, done_fn *done, void *context);

/* Adds an author's newest `limit` ids up to `top`. Calls share a statement. */
void feed_index_list_author(struct store *store, int64_t author, int64_t top, size_t limit,
                            struct numbers *found, done_fn *done, void *context);

/* These two set `found` to up to `limit` from each server. The first gives author, id ... */
void feed_index_list_group(struct store *store, int64_t group, size_t limit, struct numbers *found,
                           done_fn *done, void *context);
void feed_index_list_replies(struct store *store, int64_t post, size_t limit, struct numbers *found,
                             done_fn *done, void *context);
