/* Puts posts on a page: from a list of ids while it lasts, and then from the author index. */
#pragma once

#include "service/read/filter_visible.h"
#include "service/read/index_range.h"
#include "service/read/page.h"

/* The caller zeroes it, sets the first group and the filter's viewer, and keeps all alive. */
struct page_assembly {
    struct service *service;
    struct page *page;
    const struct view_state *view; /* from before `timeline` was read */
    const struct numbers *authors; /* whose posts belong on the page; or else */
    int64_t parent;                /* the post whose replies do */
    struct timeline *timeline; /* its list is used up; a floor of ID_MAX stands for no timeline */
    bool keeps_ranges;    /* the timeline is real, so its build id can vouch for what is cached */
    bool from_index;      /* the list is fresh from the index, and has the pulled posts already */
    struct error failure; /* of that reading */

    bool outdated; /* a result: a new build of the timeline would spare first pages the index */

    struct steps steps;
    int rounds;
    struct cached_range *range; /* in place of the list, while the walk is in it */
    int64_t suspended_hash;     /* of the authors who are suspended, or 0 */
    struct numbers unsuspended; /* the others, if there are such authors */
    struct merge merge;
    struct visibility_filter filter;
    done_fn *done;
    void *context;
};

/* With all in the cache, `done` runs within the call. */
void assemble_page(struct page_assembly *assembly, done_fn *done, void *context);
