/*
 * Each round merges the newest ids that are left, screens them, and keeps those that the reader
 * may see. One round is the rule. More follow where posts were dropped or the list ended at its
 * floor, and after ROUNDS_MAX the page goes out short, with a cursor at the last id examined.
 *
 * If a server fails, the page is what the others had, marked as partial. With nothing to show, or
 * where a client could not make up for the loss, it is an error instead.
 */
#include "service/read/page.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "feed/id.h"
#include "feed/rank.h"
#include "service/read/rank_page.h"
#include "store/data/author_index.h"

enum {
    ROUNDS_MAX = 8
};

void page_clear(struct page *page)
{
    visible_posts_fini(&page->posts);
    cached_release(page->reader);
    page->reader = NULL;
    page->cost = (struct page_cost){0};
    if (page->permit.limiter != NULL)
        permit_release(&page->permit, clock_steady_us());
}

void page_fini(struct page *page)
{
    page_clear(page);
    numbers_fini(&page->picked);
}

size_t page_depth(const struct page *page)
{
    return page->ranked && page->picked.count == 0 ? RANK_WINDOW : page->limit;
}

const struct error *page_admit_as_cold(struct service *service, struct page *page)
{
    static const struct error full = {STATUS_OVERLOADED,
                                      "too many pages are waiting for PostgreSQL"};
    return limiter_acquire(&service->cold_pages, &page->permit, clock_steady_us()) ? NULL : &full;
}

static void finish(struct page_fill *fill)
{
    struct page *page = fill->page;
    const struct error *error = error_if_any(&fill->failure);
    filter_fini(&fill->filter);
    page->partial = error != NULL || fill->view->stale;

    /* The first page of this poll has moved `newer` on, so what this one lacks would be lost. */
    if (page->partial && page->walk.begun && page->walk.window.polling) {
        error_keep_first(&fill->failure,
                         ERROR(STATUS_UNAVAILABLE, "a server has not been heard from"));
        fill->done(fill->context, &fill->failure);
        return;
    }
    if (error != NULL && (error->status == STATUS_OVERLOADED || page->posts.count == 0)) {
        fill->done(fill->context, error);
        return;
    }
    if (page->partial)
        metrics_add(METRIC_PARTIAL_PAGES, 1);
    walk_begin(&page->walk, fill->view->settled, page->partial);
    if (page->ranked && fill->rounds > 0)
        rank_page(&page->posts, page->limit, &fill->view->live.ranking, &page->picked);
    visible_posts_load_reactions(fill->service, &page->posts, fill->filter.viewer.user, fill->done,
                                 fill->context);
}

static enum origin origin_of(const struct page_fill *fill, int64_t id)
{
    const struct numbers *listed = &fill->timeline->list.ids;
    for (size_t i = 0; i < listed->count; i++)
        if (listed->items[i] == id)
            return fill->from_index ? ORIGIN_INDEX : ORIGIN_TIMELINE;
    return ORIGIN_PULLED;
}

static bool belongs(const struct page_fill *fill, const struct rendered_post *post)
{
    unsigned exclude = fill->page->walk.exclude;
    if (post == NULL || (post->reply_to != 0 && (exclude & EXCLUDE_REPLIES)) ||
        (post->plain && (exclude & EXCLUDE_REPOSTS)))
        return false;
    return fill->authors != NULL ? numbers_contain(fill->authors, post->author)
                                 : post->reply_to == fill->parent;
}

/* Returns how many of the screened ids it has dealt with. */
static size_t keep_visible(struct page_fill *fill)
{
    struct page *page = fill->page;
    struct visible_posts *posts = &page->posts;
    const struct cache_lookup *lookup = &fill->filter.hydration.lookup;
    size_t depth = page_depth(page);
    size_t examined = 0;
    for (; examined < lookup->count && posts->count < depth; examined++) {
        if (!belongs(fill, filter_stored_post(&fill->filter, examined)) ||
            !filter_take_visible(&fill->filter, examined, &posts->items[posts->count]))
            continue;
        if (page->explain)
            page->origins[posts->count] = (uint8_t)origin_of(fill, lookup->keys[examined]);
        posts->count++;
    }
    page->cost.post_loads += (int64_t)lookup->misses;
    page->cost.posts_examined += (int64_t)examined;
    return examined;
}

static void on_picked_filtered(void *context, const struct error *error)
{
    struct page_fill *fill = context;
    error_keep_first(&fill->failure, error);
    if (error == NULL)
        numbers_drop_first(&fill->page->picked, keep_visible(fill));
    finish(fill);
}

static void merge_next(struct page_fill *fill);
static void read_index(struct page_fill *fill);

static void on_filtered(void *context, const struct error *error)
{
    struct page_fill *fill = context;
    struct page *page = fill->page;
    error_keep_first(&fill->failure, error);
    page->walk.window = merge_rest(&fill->merge, keep_visible(fill));

    if (++fill->rounds == ROUNDS_MAX || page->posts.count == page_depth(page) ||
        window_is_empty(&page->walk.window) || fill->failure.status != STATUS_OK)
        finish(fill);
    else if (window_reaches_above(&page->walk.window, fill->merge.floor))
        merge_next(fill);
    else
        read_index(fill);
}

/* How many ids to try: at first what the page lacks, and plenty once that has proved too few. */
static size_t round_size(const struct page_fill *fill)
{
    const struct page *page = fill->page;
    bool thinned = (size_t)page->cost.posts_examined > page->posts.count;
    return thinned ? PAGE_LIMIT_MAX : page_depth(page) - page->posts.count;
}

static void merge_pulled(struct page_fill *fill)
{
    struct merge *merge = &fill->merge;
    int64_t own_floor = merge->floor;
    view_merge_pulled(fill->service->process->view, merge, fill->authors, fill->timeline->built);

    /* The pulled posts in memory no longer reach back to the timeline's build. */
    bool cut_short = merge->floor > own_floor && merge->count < merge->wanted - 1;
    fill->outdated = cut_short && !fill->page->walk.begun && merge->floor <= fill->view->settled;
}

static void merge_next(struct page_fill *fill)
{
    struct merge *merge = &fill->merge;
    size_t size = round_size(fill);
    merge_init(merge, &fill->page->walk.window, size + 1);
    merge_add(merge, &fill->timeline->list);
    if (!fill->from_index && window_reaches_above(&merge->window, merge->floor))
        merge_pulled(fill);
    filter_visible(fill->service, &fill->filter, merge->ids, MIN(merge->count, size), on_filtered,
                   fill);
}

static void on_index_read(void *context, const struct error *error)
{
    struct page_fill *fill = context;
    error_keep_first(&fill->failure, error);
    merge_next(fill);
}

/* The timeline was built for a smaller first page than this one, and has room for more. */
static bool is_too_shallow(const struct page_fill *fill)
{
    const struct page *page = fill->page;
    const struct id_list *list = &fill->timeline->list;
    size_t depth = page_depth(page);
    return !fill->from_index && !page->walk.begun && !page->walk.window.polling &&
           list->floor != ID_MAX && depth > BUILD_DEPTH && list->ids.count < depth &&
           (int64_t)depth <= fill->view->live.timeline_cap;
}

static void read_index(struct page_fill *fill)
{
    const struct error *refusal = page_admit_as_cold(fill->service, fill->page);
    if (refusal != NULL) {
        fill->failure = *refusal;
        finish(fill);
        return;
    }
    fill->outdated |= is_too_shallow(fill);
    fill->from_index = true;
    fill->page->cost.index_reads++;
    struct store *store = fill->service->store;
    const struct window *window = &fill->page->walk.window;
    struct id_list *list = &fill->timeline->list;
    if (fill->authors != NULL)
        author_index_read(store, fill->authors, window, round_size(fill), list, on_index_read,
                          fill);
    else
        author_index_read_replies(store, fill->parent, window, round_size(fill), list,
                                  on_index_read, fill);
}

void fill_page(struct page_fill *fill, done_fn *done, void *context)
{
    const struct page *page = fill->page;
    fill->done = done;
    fill->context = context;
    fill->filter.hydration.eager = true;
    if (page->picked.count > 0)
        filter_visible(fill->service, &fill->filter, page->picked.items,
                       MIN(page->picked.count, page->limit), on_picked_filtered, fill);
    else
        merge_next(fill);
}
