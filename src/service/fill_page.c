/*
 * Each round merges the newest ids that are left, hydrates them, and keeps those that the reader
 * may see. One round is the rule. More follow where posts were dropped or the list ended at its
 * floor, and after ROUNDS_MAX the page goes out short, with a cursor at the last id examined.
 *
 * If a server fails, the page is what the others had, marked as partial. With nothing to show, or
 * where a client could not make up for the loss, it is an error instead.
 */
#include "service/fill_page.h"

#include "base/clock.h"
#include "base/metrics.h"
#include "feed/id.h"
#include "feed/visibility.h"
#include "store/author_index.h"

enum {
    ROUNDS_MAX = 8
};

void page_fini(struct page *page)
{
    while (page->count > 0)
        cached_release(page->posts[--page->count]);
    if (page->pass.gate != NULL)
        gate_leave(&page->pass, clock_steady_us());
}

const struct error *page_admit_as_cold(struct service *service, struct page *page)
{
    static const struct error full = {STATUS_OVERLOADED,
                                      "too many pages are waiting for PostgreSQL"};
    return gate_enter(&service->cold_pages, &page->pass, clock_steady_us()) ? NULL : &full;
}

static void finish(struct page_fill *fill)
{
    struct page *page = fill->page;
    const struct error *error = error_if_any(&fill->failure);
    hydration_fini(&fill->hydration);
    page->partial = error != NULL || fill->view->stale;

    /* The first page of this poll has moved `newer` on, so what this one lacks would be lost. */
    if (page->partial && page->walk.begun && page->walk.window.polling) {
        error_keep_first(&fill->failure,
                         ERROR(STATUS_UNAVAILABLE, "a server has not been heard from"));
        fill->done(fill->context, &fill->failure);
        return;
    }
    if (error != NULL && error->status != STATUS_OVERLOADED && page->count > 0)
        error = NULL;
    if (page->partial && error == NULL)
        metrics_add(METRIC_PARTIAL_PAGES, 1);
    walk_begin(&page->walk, fill->view->settled, page->partial);
    fill->done(fill->context, error);
}

static enum origin origin_of(const struct page_fill *fill, int64_t id)
{
    const struct numbers *listed = &fill->timeline->list.ids;
    for (size_t i = 0; i < listed->count; i++)
        if (listed->items[i] == id)
            return fill->from_index ? ORIGIN_INDEX : ORIGIN_TIMELINE;
    return ORIGIN_PULLED;
}

/* Returns how many of the merged ids it has dealt with. */
static size_t keep_visible(struct page_fill *fill)
{
    struct page *page = fill->page;
    size_t examined = 0;
    for (; examined < fill->hydration.lookup.count && page->count < page->limit; examined++) {
        const struct rendered_post *post = fill->hydration.posts[examined];
        if (post == NULL || !belongs_on_page(fill->authors, post->author, post->deleted))
            continue;
        if (page->explain)
            page->origins[page->count] = (uint8_t)origin_of(fill, post->id);
        page->posts[page->count++] = hydration_take(&fill->hydration, examined);
    }
    return examined;
}

static void merge_next(struct page_fill *fill);
static void read_index(struct page_fill *fill);

static void on_hydrated(void *context, const struct error *error)
{
    struct page_fill *fill = context;
    struct page *page = fill->page;
    error_keep_first(&fill->failure, error);
    size_t examined = keep_visible(fill);
    page->cost.post_loads += (int64_t)fill->hydration.lookup.misses;
    page->cost.posts_examined += (int64_t)examined;
    page->walk.window = merge_rest(&fill->merge, examined);

    if (page->count == page->limit || window_is_empty(&page->walk.window) ||
        ++fill->rounds == ROUNDS_MAX || fill->failure.status != STATUS_OK)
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
    bool thinned = (size_t)page->cost.posts_examined > page->count;
    return thinned ? PAGE_LIMIT_MAX : page->limit - page->count;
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
    hydrate(fill->service, &fill->hydration, merge->ids, merge->count < size ? merge->count : size,
            on_hydrated, fill);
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
    return !fill->from_index && !page->walk.begun && !page->walk.window.polling &&
           list->floor != ID_MAX && page->limit > BUILD_DEPTH && list->ids.count < page->limit &&
           (int64_t)page->limit <= fill->view->live.timeline_cap;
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
    author_index_read(fill->service->store, fill->authors, &fill->page->walk.window,
                      round_size(fill), &fill->timeline->list, on_index_read, fill);
}

void fill_page(struct page_fill *fill, done_fn *done, void *context)
{
    fill->done = done;
    fill->context = context;
    fill->hydration.eager = true;
    merge_next(fill);
}
