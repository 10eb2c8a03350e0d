/* Finds what a feed's name stands for, and whether the actor may read that feed. */
#pragma once

#include "service/read/page.h"

/*
 * Sets `page->feed` for a page that has a name, and `picked` for a feed of chosen posts. If the
 * page has a follow set, `build_id` is the one that vouches for it. `done` may run within the call.
 */
void open_feed(struct service *service, const struct actor *actor, int64_t build_id,
               struct page *page, done_fn *done, void *context);
