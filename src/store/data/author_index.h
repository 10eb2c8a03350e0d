/* The author index, which is the record that timelines are a cache of. */
#pragma once

#include "feed/merge.h"
#include "store/pg/store.h"

/*
 * Replaces `list` with the newest posts of `authors` in the window, at least `depth` if there are
 * so many, by one query to each server that has any of the authors. There is at least one author.
 * After a failure the list holds what the other servers had.
 */
void author_index_read(struct store *store, const struct requester *requester,
                       const struct numbers *authors, const struct window *window, size_t depth,
                       struct id_list *list, done_fn *done, void *context);

/*
 * The same from the other end: the oldest posts in `window`. It lowers `window->before` to where
 * the list ends, so that the list holds every post of the window. Both must live until `done`.
 */
void author_index_read_forward(struct store *store, const struct requester *requester,
                               const struct numbers *authors, struct window *window, size_t depth,
                               struct id_list *list, done_fn *done, void *context);

/* The newest replies to a post, which any server may have. */
void author_index_read_replies(struct store *store, const struct requester *requester,
                               int64_t parent, const struct window *window, size_t depth,
                               struct id_list *list, done_fn *done, void *context);
