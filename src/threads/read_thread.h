#pragma once

#include "base/requester.h"
#include "feed/post_name.h"
#include "service/context/service.h"
#include "threads/tree_walk.h"

enum {
    ANCESTORS_MAX = 2000
};

/* The caller zeroes it, sets all but `json`, and frees that and the walk. */
struct thread_page {
    struct post_name post;
    bool is_first; /* only that page has the ancestors */
    struct tree_walk walk;
    size_t limit;
    unsigned with;
    const struct requester *requester;
    struct buf json;
};

void read_thread(struct service *service, const struct actor *actor, struct thread_page *page,
                 done_fn *done, void *context);
