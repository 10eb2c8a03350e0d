#pragma once

#include "base/join.h"
#include "service/read/hydrate.h"

/* Makes a post ready for a like, a reply or a repost. Most are, and add nothing to `join`. */
void prepare_to_count(struct service *service, const struct rendered_post *post, struct join *join);
