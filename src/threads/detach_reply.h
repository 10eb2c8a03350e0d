#pragma once

#include "feed/post_name.h"
#include "service/context/service.h"

/* Takes a reply out of the thread of `post`, which is its parent or the thread's first post. */
void detach_reply(struct service *service, const struct actor *actor, const struct post_name *post,
                  int64_t reply, done_fn *done, void *context);
