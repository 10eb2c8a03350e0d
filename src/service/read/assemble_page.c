/*
 * Each round merges the newest ids that are left, loads their posts, and keeps those that the
 * reader may see. Most pages take one round. More follow where posts were dropped or the list ended
 * at its floor, and after ROUNDS_MAX the page goes out short, with a cursor at the last id
 * examined.
 *
 * A poll then goes on below its window, with the posts that were held when its cursor was made.
 * The window's upper bound keeps falling meanwhile, and is 1 once there are no more.
 *
 * If a server fails, the page is what the others had, and is partial. With nothing to show, or
 * where a client could not make up for the loss, it is an error instead.
 */
#include "service/read/assemble_page.h"

#include <sys/param.h>

#include "base/metrics.h"
#include "feed/id.h"
#include "service/read/complete_posts.h"
#include "store/data/feed_index.h"
#include "store/data/releases.h"

enum {
    ROUNDS_MAX = 8,
    LIST_ROUNDS_WITH_SUSPENDED = 2,
    READ_AHEAD = 100, /* ids from each server, since a reader who has scrolled may go on */
};

static step_fn load_picked, keep_picked, load_newest, keep_newest, find_range, read_index,
    keep_range, list_released, load_released, keep_released, check_whole, rank, complete;
static step_fn *const steps[] = {
    load_picked,              /* these two, where the cursor or a stream has listed the ids */
    keep_picked, load_newest, /* or else these two, in rounds */
    keep_newest, find_range,  /* between rounds, where the list has ended */
    read_index,  keep_range,  list_released, load_released, keep_released,
    check_whole, rank,        complete,      NULL,
};

static done_fn end;

void assemble_page(struct page_assembly *assembly, done_fn *done, void *context)
{
    assembly->done = done;
    assembly->context = context;
    assembly->filter.feed = &assembly->page->feed;
    assembly->filter.hydration.eager = true;
    steps_run(&assembly->steps, steps, end, assembly);
}

static void load_posts(struct page_assembly *op, const int64_t *ids, size_t count)
{
    if (steps_fail(&op->steps, requester_check(op->page->requester)))
        return;
    steps_tolerate(&op->steps, &op->failure);
    filter_visible(op->service, &op->filter, ids, count, AWAIT(&op->steps));
}

static enum origin origin_of(const struct page_assembly *op, int64_t id)
{
    if (op->range != NULL)
        return ORIGIN_INDEX;
    const struct numbers *listed = &op->timeline->list.ids;
    for (size_t i = 0; i < listed->count; i++)
        if (listed->items[i] == id)
            return op->from_index ? ORIGIN_INDEX : ORIGIN_TIMELINE;
    return ORIGIN_PULLED;
}

/* A post that is released later is left to the next poll, which would bring it in any case. */
static int64_t last_release_to_give(const struct page_assembly *op)
{
    const struct page *page = op->page;
    int64_t newer = page->walk.begun ? page->walk.newer : MAX(page->walk.newer, op->view->settled);
    return page->ceiling != 0 ? MIN(page->ceiling, newer) : newer;
}

static bool is_excluded(const struct page_assembly *op, size_t index)
{
    const struct rendered_post *post = filter_stored_post(&op->filter, index);
    unsigned exclude = op->page->walk.exclude;
    return (op->page->walk.window.polling &&
            post->links->traits.released > last_release_to_give(op)) ||
           (post->links->reply_to != 0 && (exclude & EXCLUDE_REPLIES)) ||
           (post->plain && (exclude & EXCLUDE_REPOSTS)) ||
           ((exclude & EXCLUDE_OUTSIDE_REPLIES) && filter_is_outside_reply(&op->filter, index));
}

/* A repost is nearly always newer than its original, so only a post that has some is remembered. */
static void note_given(struct given_posts *given, const struct rendered_post *post)
{
    bool is_reposted = post->subtotal_count > 0 && rendered_post_counts(post).reposts > 0;
    given_posts_add(given, post->plain ? post->links->repost_of : is_reposted ? post->id : 0);
}

/* Returns how many of the loaded posts it has dealt with. */
static size_t keep_visible(struct page_assembly *op)
{
    struct page *page = op->page;
    struct visible_posts *posts = &page->posts;
    const struct cache_lookup *lookup = &op->filter.hydration.lookup;
    bool drops_repeats =
        page->feed.kind == FEED_HOME && !page->walk.keeps_repeats && page->picked.count == 0;
    size_t depth = page_depth(page);
    size_t examined = 0;
    for (; examined < lookup->count && posts->count < depth; examined++) {
        const struct rendered_post *post = filter_stored_post(&op->filter, examined);
        op->saw_held |= post != NULL && post->hidden && post->links->traits.is_unreleased;
        if (page->explains_post)
            page->decision = filter_decide(&op->filter, examined);
        if (page->finds_foreign && filter_is_foreign(&op->filter, examined))
            page->foreign |= UINT64_C(1) << examined;
        if (post == NULL || is_excluded(op, examined) ||
            (drops_repeats && post->plain &&
             given_posts_have(&page->walk.given, post->links->repost_of)) ||
            !filter_take_visible(&op->filter, examined, &posts->items[posts->count]))
            continue;
        if (drops_repeats)
            note_given(&page->walk.given, post);
        if (page->explain)
            page->origins[posts->count] = (uint8_t)origin_of(op, lookup->keys[examined]);
        posts->count++;
    }
    page->cost.post_loads += (int64_t)lookup->misses;
    page->cost.posts_examined += (int64_t)examined;
    return examined;
}

/* Ids that were listed. ------------------------------------------------------------------------ */

static void load_picked(void *context)
{
    struct page_assembly *op = context;
    const struct numbers *picked = &op->page->picked;
    if (picked->count > 0)
        load_posts(op, picked->items, MIN(picked->count, op->page->limit));
    else
        steps_jump(&op->steps, load_newest);
}

static void keep_picked(void *context)
{
    struct page_assembly *op = context;
    if (op->failure.status == STATUS_OK)
        numbers_drop_first(&op->page->picked, keep_visible(op));
    steps_jump(&op->steps, check_whole);
}

/* Rounds. -------------------------------------------------------------------------------------- */

/* How many ids to try: at first what the page lacks, and plenty once that has proved too few. */
static size_t round_size(const struct page *page)
{
    bool thinned = (size_t)page->cost.posts_examined > page->posts.count;
    return thinned ? PAGE_LIMIT_MAX : page_depth(page) - page->posts.count;
}

static void merge_pulled(struct page_assembly *op)
{
    struct merge *merge = &op->merge;
    int64_t own_floor = merge->floor;
    view_merge(op->service->process->view, merge, &op->page->feed, op->timeline->built);

    /* The pulled posts in memory no longer reach back to the timeline's build. */
    bool cut_short = merge->floor > own_floor && merge->count < merge->wanted - 1;
    op->outdated = cut_short && op->page->feed.kind == FEED_HOME && !op->page->walk.begun &&
                   merge->floor <= op->view->settled;
}

static void load_newest(void *context)
{
    struct page_assembly *op = context;
    struct merge *merge = &op->merge;
    size_t size = round_size(op->page);
    merge_init(merge, &op->page->walk.window, size + 1);
    if (op->range != NULL) {
        merge_raise_floor(merge, op->range->range.floor);
        merge_add_sorted(merge, &op->range->range.ids, 0);
    } else {
        merge_add(merge, &op->timeline->list);
    }
    if (!op->from_index && window_reaches_above(&merge->window, merge->floor))
        merge_pulled(op);
    load_posts(op, merge->ids, MIN(merge->count, size));
}

/* A feed must keep some source. The reader, whom a home feed keeps, serves as one for a list. */
static void leave_out_suspended(struct page_assembly *op)
{
    const struct feed *feed = &op->page->feed;
    int64_t reader = op->filter.viewer.user;
    op->unsuspended = (struct feed){feed->kind, .sources = feed->sources};
    op->suspended_hash = view_leave_out_suspended(op->service->process->view, &feed->authors,
                                                  reader, &op->unsuspended.authors);
    if (op->suspended_hash != 0 && op->unsuspended.authors.count == 0)
        numbers_add(&op->unsuspended.authors, reader);
}

static void keep_newest(void *context)
{
    struct page_assembly *op = context;
    struct page *page = op->page;
    page->walk.window = merge_rest(&op->merge, keep_visible(op));
    if (++op->rounds == ROUNDS_MAX || page->posts.count == page_depth(page) ||
        window_is_empty(&page->walk.window) || op->failure.status != STATUS_OK) {
        steps_jump(&op->steps, list_released);
        return;
    }
    if (op->rounds == 1 && !op->filter.viewer.is_app)
        leave_out_suspended(op);

    /* A suspended author's posts may fill the whole list, but the index can pass over them. */
    bool leaves_list = op->suspended_hash != 0 && op->rounds == LIST_ROUNDS_WITH_SUSPENDED;
    if (window_reaches_above(&page->walk.window, op->merge.floor) && !leaves_list)
        steps_jump(&op->steps, load_newest);
}

/* Which authors are left out is part of a range's key, so lifting a suspension ends its use. */
static int64_t range_key(const struct page_assembly *op)
{
    return op->range_key ^ op->suspended_hash;
}

static void find_range(void *context)
{
    struct page_assembly *op = context;
    op->from_index = true;
    cached_release(op->range);
    op->range = op->range_key != 0 ? index_range_find(op->service->process, range_key(op)) : NULL;
    if (op->range != NULL && id_range_starts(&op->range->range, &op->page->walk.window)) {
        steps_jump(&op->steps, load_newest);
    } else {
        cached_release(op->range);
        op->range = NULL;
    }
}

static void read_index(void *context)
{
    struct page_assembly *op = context;
    struct page *page = op->page;
    if (steps_fail(&op->steps, page_admit_as_cold(op->service, page)))
        return;
    page->cost.index_reads++;
    size_t depth = op->range_key != 0 ? MAX(round_size(page), READ_AHEAD) : round_size(page);
    steps_tolerate(&op->steps, &op->failure);
    feed_index_read(op->service->store, page->requester,
                    op->suspended_hash != 0 ? &op->unsuspended : &page->feed, &page->walk.window,
                    depth, &op->timeline->list, AWAIT(&op->steps));
}

static void keep_range(void *context)
{
    struct page_assembly *op = context;
    if (op->range_key != 0 && op->failure.status == STATUS_OK)
        index_range_add(op->service->process, range_key(op), op->view, &op->page->walk.window,
                        &op->timeline->list);
    steps_jump(&op->steps, load_newest);
}

/* Posts that were released. -------------------------------------------------------------------- */

/* An earlier page of this walk has vouched for releases that this process may not have heard of. */
static bool is_behind(const struct page_assembly *op)
{
    return op->page->walk.begun && op->view->settled < op->page->walk.newer;
}

static bool may_have_released(const struct page_assembly *op)
{
    const struct window *window = &op->page->walk.window;
    return window->polling && window->before > 1 &&
           (op->view->last_release > window->after || is_behind(op));
}

static void list_released(void *context)
{
    struct page_assembly *op = context;
    struct page *page = op->page;
    const struct walk *walk = &page->walk;
    if (!may_have_released(op) || !window_is_empty(&walk->window) ||
        op->failure.status != STATUS_OK) {
        steps_jump(&op->steps, check_whole);
        return;
    }
    if (steps_fail(&op->steps, page_admit_as_cold(op->service, page)))
        return;
    struct release_query query = {page->requester,          &page->feed,         walk->window.after,
                                  last_release_to_give(op), walk->window.before, MERGE_MAX};
    steps_tolerate(&op->steps, &op->failure);
    releases_list(op->service->store, &query, &op->released, AWAIT(&op->steps));
}

static void load_released(void *context)
{
    struct page_assembly *op = context;
    if (op->failure.status == STATUS_OK)
        load_posts(op, op->released.items, MIN(op->released.count, PAGE_LIMIT_MAX));
    else
        steps_jump(&op->steps, check_whole);
}

static void keep_released(void *context)
{
    struct page_assembly *op = context;
    size_t examined = keep_visible(op);
    if (examined == op->released.count)
        op->page->walk.window.before = 1;
    else if (examined > 0)
        op->page->walk.window.before = op->released.items[examined - 1];
}

/* The end of the page. ------------------------------------------------------------------------- */

static bool has_partial_counts(const struct visible_posts *posts)
{
    for (const struct visible_post *item = posts->items; item < posts->items + posts->count; item++)
        if (item->post->partial || (item->original != NULL && item->original->partial))
            return true;
    return false;
}

static void check_whole(void *context)
{
    static const struct error stale = {STATUS_UNAVAILABLE, "a server has not been heard from"};
    struct page_assembly *op = context;
    struct page *page = op->page;
    const struct error *error = error_if_any(&op->failure);
    page->awaits_released = may_have_released(op);
    page->partial = error != NULL || op->view->stale || has_partial_counts(&page->posts);

    /* The first page of this poll has moved `newer` on, so what this one lacks would be lost. */
    if ((page->partial || (op->saw_held && is_behind(op))) && page->walk.begun &&
        page->walk.window.polling) {
        steps_fail(&op->steps, error != NULL ? error : &stale);
    } else if (error != NULL && (error->status == STATUS_OVERLOADED || page->posts.count == 0)) {
        steps_fail(&op->steps, error);
    } else {
        if (page->partial)
            metrics_add(METRIC_PARTIAL_PAGES, 1);
        walk_begin(&page->walk, op->view->settled, page->partial);
    }
}

static void rank(void *context)
{
    struct page_assembly *op = context;
    struct page *page = op->page;
    if (page->ranked && op->rounds > 0)
        visible_posts_rank(&page->posts, page->limit, &op->view->live.ranking, &page->picked);
}

static void complete(void *context)
{
    struct page_assembly *op = context;
    complete_posts(op->service, &op->filter.viewer, &op->page->own, &op->page->posts,
                   AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct page_assembly *op = context;
    filter_fini(&op->filter);
    cached_release(op->range);
    numbers_fini(&op->unsuspended.authors);
    numbers_fini(&op->released);
    op->done(op->context, error);
}
