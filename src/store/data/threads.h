/*
 * A post's links, which say whose thread it is in and what it reposts, are stored with its body. A
 * request that publishes a post knows them. The relay, an import and release 0.1.0 do not, so the
 * first reader of such a post follows the links and stores what they find. A post is therefore
 * among the dependents of its links by the time that anyone has been shown it.
 */
#pragma once

#include "feed/post.h"
#include "store/pg/store.h"

static inline bool post_needs_links(const struct post *post)
{
    return !post_is_deleted(post) && !post->has_stored_links &&
           (post->content.reply_to != 0 || post->content.repost_of != 0);
}

/*
 * Sets the thread of a post that needs its links, and moves a reply to a plain repost under the
 * original. `has_stored_links` stays false if a post on the way has not been imported yet.
 */
void threads_find_links(struct store *store, struct post *post, done_fn *done, void *context);
