/* The order of `order=top`. To rank in another way, replace this one function. */
#pragma once

#include "base/settings.h"
#include "feed/merge.h"
#include "feed/post.h"

enum {
    RANK_WINDOW = PAGE_LIMIT_MAX, /* posts of the newest-first feed that are ranked together */
};

/* The higher, the earlier. Ages count from the newest post of the window. */
double rank_score(const struct counts *counts, int64_t age_ms, const struct rank_weights *weights);
