/* Whether a user may make a post: what it replies to and reposts, its group, and its times. */
#pragma once

#include "service/read/filter_visible.h"

/* The caller zeroes it, and ends with cached_release(original). */
struct draft_check {
    struct error refusal; /* why they may not */
    struct post_links links;
    struct rendered_post *original; /* for a repost of a plain repost, the post behind that */
};

/*
 * Gives the draft the ids of the posts that its links stand for, and a reply the group of its
 * parent. It borrows all, and `done` may run within the call. A refusal is no failure.
 */
void check_draft(struct service *service, const struct user *author, struct draft *draft,
                 struct draft_check *check, done_fn *done, void *context);
