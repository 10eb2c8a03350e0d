/* Unread posts are counted by reading the feed, so the count agrees with what pages show. */
#include "markers/read_marker.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/steps.h"
#include "markers/store.h"
#include "service/read/read_feed.h"
#include "service/read/read_posts.h"
#include "service/write/announce.h"

enum {
    PAGES_MAX = 2 * UNREAD_MAX / PAGE_LIMIT_MAX, /* for a feed that is mostly the reader's own */
};

static step_fn find_key, move, announce, open_state, load, keep, read_page, count_unread;
static step_fn *const steps[] = {find_key, move,      announce,     open_state, load,
                                 keep,     read_page, count_unread, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct marker_request request;
    struct post_lookup named;
    int64_t move_to;
    enum write_outcome outcome;
    struct reader_entry stored;
    bool was_cached;
    struct page page;
    int pages;
    struct marker *marker;
    done_fn *done;
    void *context;
};

static done_fn end;

void read_marker(struct service *service, const struct marker_request *request,
                 struct marker *marker, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .service = service,
        .request = *request,
        .move_to = request->last_read.id,
        .page = {.wants_own_state = true, .requester = request->requester},
        .marker = marker,
        .done = done,
        .context = context,
    };
    steps_run(&op->steps, steps, end, op);
}

static void find_key(void *context)
{
    struct operation *op = context;
    if (post_name_has_key(&op->request.last_read))
        find_post(op->service, &(struct actor){.user = op->request.user}, &op->request.last_read,
                  &op->named, AWAIT(&op->steps));
}

static void move(void *context)
{
    struct operation *op = context;
    if (post_name_has_key(&op->request.last_read)) {
        if (steps_fail(&op->steps, post_lookup_check_visible(&op->named, NULL)))
            return;
        op->move_to = op->named.id;
    }
    if (op->move_to != 0)
        markers_move(op->service->store, op->request.user.number, op->move_to, &op->outcome,
                     AWAIT(&op->steps));
}

static void announce(void *context)
{
    struct operation *op = context;
    struct error refusal;
    if (op->outcome == WRITE_OVER_LIMIT)
        steps_fail(&op->steps, ERROR(STATUS_INVALID, "last_read is not the id of any post so far"));
    else if (!steps_fail(&op->steps, outcome_refusal(op->outcome, &op->request.user, &refusal)) &&
             op->move_to != 0)
        announce_change(op->service, op->request.user.number,
                        (struct reader_change){READER_MARKER, op->move_to}, AWAIT(&op->steps));
}

static void open_state(void *context)
{
    struct operation *op = context;
    read_feed(op->service, &(struct actor){.user = op->request.user}, &op->page, AWAIT(&op->steps));
}

static void load(void *context)
{
    struct operation *op = context;
    op->was_cached = own_state_find(&op->page.own, READER_MARKER, &op->stored);
    op->stored.repost = 0;
    if (!op->was_cached)
        markers_load(op->service->store, op->request.user.number, &op->stored.value,
                     AWAIT(&op->steps));
}

static void keep(void *context)
{
    struct operation *op = context;
    if (!op->was_cached)
        own_state_learn(&op->page.own, &op->stored, 1);
    page_clear(&op->page);
    op->page.wants_own_state = false;
    op->page.limit = PAGE_LIMIT_MAX;
    op->page.walk = walk_from_top();
    op->page.walk.keeps_repeats = op->request.keeps_repeats;
    op->page.walk.window.after = op->marker->last_read = op->stored.value;
}

static void read_page(void *context)
{
    struct operation *op = context;
    read_feed(op->service, &(struct actor){.user = op->request.user}, &op->page, AWAIT(&op->steps));
}

static void count_unread(void *context)
{
    struct operation *op = context;
    struct page *page = &op->page;
    struct marker *marker = op->marker;
    for (size_t i = 0; i < page->posts.count; i++)
        marker->unread += page->posts.items[i].post->author != op->request.user.number;
    marker->unread = MIN(marker->unread, UNREAD_MAX);
    marker->partial |= page->partial;
    page_clear(page);

    if (window_is_empty(&page->walk.window) || marker->unread == UNREAD_MAX)
        return;
    if (++op->pages < PAGES_MAX)
        steps_jump(&op->steps, read_page);
    else
        marker->partial = true;
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    post_lookup_fini(&op->named);
    page_fini(&op->page);
    free(op);
}
