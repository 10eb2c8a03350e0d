/* Some changes, arranged so that each of many streams can tell quickly whether they concern it. */
#pragma once

#include "base/numbers.h"
#include "feed/change.h"

/* Zero is an empty one. */
struct digest {
    struct numbers posters;         /* users who have posted */
    struct numbers relating_users;  /* who may have other followees now */
    struct numbers changed_authors; /* of the changed posts */
    struct numbers changed_posts;
    struct numbers changes; /* author, post, author, post ... */
};

void digest_add(struct digest *digest, const struct change *change);

/* Sorts all but `changes`. */
void digest_sort(struct digest *digest);

/* Whether a reader who draws on `authors` may have new posts. */
bool digest_has_posts_for(const struct digest *digest, int64_t reader,
                          const struct numbers *authors);
void digest_fini(struct digest *digest);
