/* The newest posts of a home feed, from which its timeline is built. */
#pragma once

#include "service/read/page.h"

/*
 * As feed_index_read() from the top of the page's feed, with all that was committed up to
 * `known_us` on the steady clock. It is quickest if a tick was asked for then. It borrows its
 * arguments, and may finish inside the call.
 */
void newest_posts_read(struct service *service, const struct view_state *view, int64_t known_us,
                       struct page *page, struct id_list *list, done_fn *done, void *context);
