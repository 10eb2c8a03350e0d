/* Who may see what. It is decided when reading, since a delivery can land after what it raced. */
#pragma once

#include "base/numbers.h"
#include "feed/relation.h"

/* Whether a viewer may see a user's posts, profile and lists. A mute affects only the feed. */
static inline bool may_see_user(const struct relation *viewer_to_user)
{
    return !viewer_to_user->blocking && !viewer_to_user->blocked_by;
}

/* Whether a post belongs on a page that draws on `authors`, who are sorted. */
static inline bool belongs_on_page(const struct numbers *authors, int64_t author, bool deleted)
{
    return !deleted && numbers_contain(authors, author);
}
