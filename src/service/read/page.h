/* Fills a page with posts: from a list of ids while it lasts, then from the index. */
#pragma once

#include "feed/cursor.h"
#include "service/read/filter_visible.h"

/* Where the id of a post on a page came from. */
enum origin {
    ORIGIN_TIMELINE,
    ORIGIN_PULLED,
    ORIGIN_INDEX,
};

struct page_cost {
    int64_t redis_round_trips;
    int64_t relation_loads;
    int64_t index_reads;
    int64_t post_loads;
    int64_t posts_examined;
};

/* The caller zeroes it, sets the request and `posts.with`, and ends with page_fini(). */
struct page {
    struct walk walk;      /* on return, what is left of it */
    struct numbers picked; /* ids to show, in this order, before the walk goes on; likewise */
    size_t limit;
    bool ranked;
    bool explain; /* asks for `origins` */

    bool partial;
    struct follow_set *reader; /* of a home feed */
    struct visible_posts posts;
    uint8_t origins[PAGE_LIMIT_MAX];
    struct page_cost cost;
    struct permit permit;
};

/* Leaves the request and the walk, so that the page can be filled again with the one that follows.
 */
void page_clear(struct page *page);
void page_fini(struct page *page);

/* How many posts the page will read from its walk. */
size_t page_depth(const struct page *page);

/* A page needs this before it reads the author index. NULL if it may, else the refusal. */
const struct error *page_admit_as_cold(struct service *service, struct page *page);

/* The caller zeroes it, sets the first group of fields and the filter's viewer, and keeps them
 * alive until `done`. */
struct page_fill {
    struct service *service;
    struct page *page;
    const struct view_state *view; /* from before `timeline` was read */
    const struct numbers *authors; /* whose posts belong on the page; or else */
    int64_t parent;                /* the post whose replies do */
    struct timeline *timeline; /* its list is used up; a floor of ID_MAX stands for no timeline */

    bool from_index;      /* the list is fresh from the index, and has the pulled posts already */
    struct error failure; /* of that reading */

    bool outdated; /* a result: a new build of the timeline would spare first pages the index */

    int rounds;
    struct merge merge;
    struct visibility_filter filter;
    done_fn *done;
    void *context;
};

/* With all in the cache, `done` runs within the call. */
void fill_page(struct page_fill *fill, done_fn *done, void *context);
