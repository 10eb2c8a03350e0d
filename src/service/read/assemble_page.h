/* Puts posts on a page: from a list of ids while it lasts, and then from an index. */
#pragma once

#include "service/read/filter_visible.h"
#include "service/read/index_range.h"
#include "service/read/page.h"

/* The caller zeroes it, sets the first group and the filter's viewer, and keeps all alive. */
struct page_assembly {
    struct service *service;
    struct page *page;
    const struct view_state *view; /* from before `timeline` was read */
    struct timeline *timeline; /* its list is used up; a floor of ID_MAX stands for no timeline */
    int64_t range_key;         /* what ranges of this feed are cached under, or 0 if they are not */
    bool from_index;      /* the list is fresh from the index, and has the pulled posts already */
    struct error failure; /* of that reading */

    bool outdated; /* a result: a new build of the timeline would spare first pages the index */

    struct steps steps;
    int rounds;
    bool saw_held;
    struct cached_range *range; /* in place of the list, while the walk is in it */
    int64_t suspended_hash;     /* of the authors who are suspended, or 0 */
    struct feed unsuspended;    /* the feed without them, if there are any */
    struct merge merge;
    struct numbers released;
    struct visibility_filter filter;
    done_fn *done;
    void *context;
};

/* With all in the cache, `done` runs within the call. */
void assemble_page(struct page_assembly *assembly, done_fn *done, void *context);
