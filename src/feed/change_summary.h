/* Some changes, arranged so that each of many streams can tell quickly whether they concern it. */
#pragma once

#include "base/numbers.h"
#include "feed/change.h"
#include "feed/feed.h"

/* Zero is an empty one. A post counts under its author, and again under each of its sources. */
struct change_summary {
    struct numbers posters;       /* users who have posted */
    struct numbers other_changes; /* see change_summary_has() */
    struct numbers restricted;    /* users whose posts some may no longer see */
    struct numbers causes;        /* those, and the changed posts: other posts may depend on them */
    struct numbers changes;       /* posts to look at again: author, post, author, post ... */
    struct numbers changed_authors; /* of those */
    struct numbers recounted;       /* posts whose counts have changed */
    bool recounts_all;
    bool lacks_changes; /* there were too many to list */
};

void change_summary_add(struct change_summary *summary, const struct change *change);

/* Adds a post that depends on one of the causes. */
void change_summary_add_post(struct change_summary *summary, int64_t author, int64_t post);

/* Sorts all but `changes`. */
void change_summary_sort(struct change_summary *summary);

/* For the kinds that are not about a post. It may rarely say yes without cause. */
bool change_summary_has(const struct change_summary *summary, int kind, int64_t user);

/* Whether a reader's feed may have new posts. */
bool change_summary_has_posts_for(const struct change_summary *summary, int64_t reader,
                                  const struct feed *feed);
void change_summary_fini(struct change_summary *summary);
