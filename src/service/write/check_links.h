/* Checks the posts that a new post replies to or reposts. */
#pragma once

#include "service/read/filter_visible.h"

/* It starts as zero. The caller releases `original`. */
struct links {
    struct error refusal;           /* why the author may not make this post */
    struct rendered_post *original; /* for a repost of a plain repost, the post behind that */
};

/* `content` has at least one link. */
void check_links(struct service *service, int64_t author, const struct content *content,
                 struct links *links, done_fn *done, void *context);
