/* One page of posts: what was asked for, and then what was found. */
#pragma once

#include "feed/cursor.h"
#include "service/context/cached_numbers.h"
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
    const struct feed_name *name;  /* NULL for the home feed */
    struct list_position position; /* in a feed of chosen posts; on return, zero at its end */
    struct walk walk;              /* on return, what is left of it */
    struct numbers picked; /* ids to show, in this order, before the walk goes on; likewise */
    size_t limit;          /* 0 asks only for the reader's follow set and state */
    bool ranked;
    bool wants_own_state; /* even without `posts.with` */
    bool explain;         /* asks for `origins` */
    bool explains_post;   /* and for `decision`, on the one that is picked */
    bool finds_foreign;
    int64_t ceiling; /* if not 0, later releases are left to the next poll */
    const struct requester *requester;

    bool partial;
    bool awaits_released;           /* a poll goes on past its window; see assemble_page.c */
    struct follow_set *follows;     /* of the reader of a cached feed */
    struct cached_numbers *members; /* of a list */
    struct feed feed;               /* it borrows from those two */
    uint64_t foreign; /* a bit for each of the first picked posts; see filter_is_foreign() */
    struct own_state own;
    struct visible_posts posts;
    uint8_t origins[PAGE_LIMIT_MAX];
    struct decision decision;
    struct page_cost cost;
    struct permit permit;
};

/* Leaves the request and the walk, so that the page can be used again with the one that follows.
 */
void page_clear(struct page *page);
void page_fini(struct page *page);

static inline bool page_ends_walk(const struct page *page)
{
    return window_is_empty(&page->walk.window) && !page->awaits_released;
}

/* How many posts the page will read from its walk. */
size_t page_depth(const struct page *page);

/* A page needs this before it reads the author index. NULL if it may, else the refusal. */
const struct error *page_admit_as_cold(struct service *service, struct page *page);
