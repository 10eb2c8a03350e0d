#pragma once

#include "feed/post_name.h"
#include "service/context/service.h"

/* A like that is not `wanted` is taken back, even where the user may no longer see the post. */
void like_post(struct service *service, const struct user *user, const struct post_name *post,
               bool wanted, done_fn *done, void *context);
