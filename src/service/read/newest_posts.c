/*
 * Readers follow many of the same authors, so their builds share what they read. An author's
 * history is their last posts up to the view's `history_top`, which is settled, so it never
 * changes. All later posts are in the index of recent ones, once a tick has been sent after the
 * build began. If that index has enough of the feed, no history is needed.
 *
 * Where these cannot serve, the author index is scanned for this reader alone.
 */
#include "service/read/newest_posts.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "feed/timeline.h"
#include "service/context/catch_up.h"
#include "store/data/feed_index.h"

enum {
    HISTORIES_MAX = 1000, /* more would crowd the cache, and others' turns at the servers */
    TICK_PAUSE_MS = 1,
    TICK_WAIT_MS = 100,
};

static step_fn load_histories, await_tick, merge_lists, scan_index;
static step_fn *const steps[] = {load_histories, await_tick, merge_lists, scan_index, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    const struct view_state *view;
    struct page *page;
    struct id_list *list;
    int64_t key_mask; /* turns an author into the key of their history, and back */
    struct numbers keys;
    struct cache_lookup histories;
    struct error failure; /* to load those */
    struct catch_up wait;
    done_fn *done;
    void *context;
};

static done_fn end;

void newest_posts_read(struct service *service, const struct view_state *view, int64_t known_us,
                       struct page *page, struct id_list *list, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .service = service,
        .view = view,
        .page = page,
        .list = list,
        .wait = {.synced_us = known_us + 1, .pause_ms = TICK_PAUSE_MS, .most_ms = TICK_WAIT_MS},
        .done = done,
        .context = context,
    };
    steps_run(&op->steps, steps, end, op);
}

struct history_load {
    struct cache_fill *fill;
    struct numbers ids;
};

static void on_history(void *context, const struct error *error)
{
    struct history_load *load = context;
    cache_fill_end(load->fill, error == NULL ? cached_numbers_new(&load->ids) : NULL, error);
    numbers_fini(&load->ids);
    free(load);
}

static void load_history(void *context, int64_t key, struct cache_fill *fill)
{
    struct operation *op = context;
    struct history_load *load = mem_new(sizeof *load);
    load->fill = fill;
    metrics_add(METRIC_HISTORY_LOADS, 1);
    feed_index_list_author(op->service->store, key ^ op->key_mask, op->view->history_top,
                           HISTORY_DEPTH, &load->ids, on_history, load);
}

/* As deep as a scan of every server would go. */
static void merge_recent(const struct operation *op, struct merge *merge, int64_t above)
{
    size_t servers = (size_t)cluster_server_count(store_cluster(op->service->store));
    struct walk everything = walk_from_top();
    merge_init(merge, &everything.window, MIN(BUILD_DEPTH * servers + 1, MERGE_MAX));
    view_merge_recent(op->service->process->view, merge, &op->page->feed, above);
}

static bool has_enough_recent(const struct operation *op)
{
    struct merge merge;
    merge_recent(op, &merge, 0);
    return merge.count > BUILD_DEPTH;
}

static void look_up_histories(struct operation *op)
{
    const struct view_state *view = op->view;
    const struct numbers *authors = &op->page->feed.authors;
    op->key_mask = (int64_t)XXH3_64bits_withSeed(&view->history_top, sizeof view->history_top,
                                                 (uint64_t)view->restarts);
    for (size_t i = 0; i < authors->count; i++)
        numbers_add(&op->keys, authors->items[i] ^ op->key_mask);
    op->histories = (struct cache_lookup){
        .loop = op->service->loop,
        .keys = op->keys.items,
        .values = mem_new_array(authors->count, sizeof *op->histories.values),
        .count = authors->count,
        .load = load_history,
        .load_context = op,
        .done = steps_resume,
        .context = steps_wait(&op->steps),
        .hits = METRIC_HISTORY_HITS,
        .eager = true,
    };
    metrics_add(METRIC_HISTORY_LOOKUPS, authors->count);
    steps_tolerate(&op->steps, &op->failure);
    cache_lookup(op->service->process->readers, &op->histories);
}

static void load_histories(void *context)
{
    struct operation *op = context;
    const struct view_state *view = op->view;
    const struct feed *feed = &op->page->feed;
    bool can_share = !view->stale && !view->failing && view->history_top != 0 &&
                     page_depth(op->page) <= BUILD_DEPTH;
    if (can_share && has_enough_recent(op))
        return;
    if (can_share && feed->sources.count == 0 && feed->authors.count <= HISTORIES_MAX)
        look_up_histories(op);
    else
        steps_jump(&op->steps, scan_index);
}

static void await_tick(void *context)
{
    struct operation *op = context;
    if (op->histories.misses > 0) {
        op->page->cost.index_reads++;
        metrics_add(METRIC_INDEX_READS, 1);
    }
    if (op->failure.status == STATUS_OK && !catch_up_is_reached(op->service, &op->wait))
        catch_up(op->service, &op->wait, steps_wake, steps_wait(&op->steps));
}

/* After a failure, the list is what the other servers had. */
static void merge_lists(void *context)
{
    struct operation *op = context;
    struct merge merge;
    merge_recent(op, &merge, op->histories.count > 0 ? op->view->history_top : 0);
    for (size_t i = 0; i < op->histories.count; i++) {
        const struct cached_numbers *history = op->histories.values[i];
        if (history != NULL)
            merge_add_newest(&merge, &history->numbers, HISTORY_DEPTH);
    }
    bool is_deep =
        merge.count >= BUILD_DEPTH || merge.floor == 0; /* unless recent posts have gone */
    if ((op->wait.reached && is_deep) || op->failure.status != STATUS_OK) {
        merge_to_list(&merge, op->list);
        steps_finish(&op->steps);
    }
}

static void scan_index(void *context)
{
    struct operation *op = context;
    struct page *page = op->page;
    struct walk everything = walk_from_top();
    page->cost.index_reads++;
    feed_index_read(op->service->store, page->requester, &page->feed, &everything.window,
                    MAX(page_depth(page), BUILD_DEPTH), op->list, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->histories.count; i++)
        cached_release(op->histories.values[i]);
    free((void *)op->histories.values);
    numbers_fini(&op->keys);
    op->done(op->context, error != NULL ? error : error_if_any(&op->failure));
    free(op);
}
