/* Some changes, arranged so that each of many streams can tell quickly whether they concern it. */
#pragma once

#include "base/numbers.h"
#include "feed/change.h"

/* Zero is an empty one. */
struct change_summary {
    struct numbers posters;         /* users who have posted */
    struct numbers other_changes;   /* see change_summary_has() */
    struct numbers changed_authors; /* of the changed posts */
    struct numbers changed_posts;
    struct numbers changes; /* author, post, author, post ... */
};

void change_summary_add(struct change_summary *summary, const struct change *change);

/* Sorts all but `changes`. */
void change_summary_sort(struct change_summary *summary);

/* For the kinds that are not about a post. It may rarely say yes without cause. */
bool change_summary_has(const struct change_summary *summary, int kind, int64_t user);

/* Whether a reader who draws on `authors` may have new posts. */
bool change_summary_has_posts_for(const struct change_summary *summary, int64_t reader,
                                  const struct numbers *authors);
void change_summary_fini(struct change_summary *summary);
