/* Pages that have no timeline, and come from the author index alone. */
#pragma once

#include "service/read/page.h"

void read_user_posts(struct service *service, const struct actor *actor, const struct user *user,
                     struct page *page, done_fn *done, void *context);
void read_replies(struct service *service, const struct actor *actor, const struct post_name *post,
                  struct page *page, done_fn *done, void *context);
