/*
 * Takes out of some groups what their recipient is not to be shown. The list, the badge, the stream
 * and the events for pushes all come through here, which is why they agree.
 */
#pragma once

#include "notifications/inbox.h"
#include "service/read/filter_visible.h"

struct recipient {
    struct viewer viewer;
    const struct inbox *inbox;
    const struct requester *requester;
};

/* For a user, who need not have a follow set. */
static inline struct viewer recipient_viewer(int64_t user, const struct follow_set *follows)
{
    return (struct viewer){.user = user, .place = PLACE_THREAD, .follows = follows};
}

/* The id of the first post of a post's thread, or its own. */
static inline int64_t thread_of(const struct rendered_post *post)
{
    return post->links->thread.root != 0 ? post->links->thread.root : post->id;
}

/*
 * For up to PAGE_LIMIT_MAX groups, whose members may be only their latest. A group that cannot show
 * at all loses them, and has no more. `posts` is NULL, or has room for the post of each group,
 * which the caller then holds. With all in the cache, `done` runs within the call.
 */
void filter_groups(struct service *service, const struct recipient *recipient, struct group *groups,
                   size_t count, struct visible_post *posts, done_fn *done, void *context);
