#pragma once

#include "service/read/hydrate.h"

/*
 * Makes a post ready for a like, a reply or a repost. Most are ready, and for those `done` runs
 * within the call.
 */
void enable_counts(struct service *service, const struct rendered_post *post, done_fn *done,
                   void *context);
