/* Unread posts are counted by reading the feed, so the count agrees with what pages show. */
#include "service/read/marker.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "service/read/read_feed.h"

enum {
    PAGES_MAX = 2 * UNREAD_MAX / PAGE_LIMIT_MAX, /* for a feed that is mostly the reader's own */
};

struct marker_read {
    struct service *service;
    struct user user;
    enum write_outcome outcome;
    struct page page;
    int pages;
    struct marker *marker;
    done_fn *done;
    void *context;
};

static void end(struct marker_read *read, const struct error *error)
{
    read->marker->unread = MIN(read->marker->unread, UNREAD_MAX);
    read->done(read->context, error);
    page_fini(&read->page);
    free(read);
}

static void on_page(void *context, const struct error *error)
{
    struct marker_read *read = context;
    struct page *page = &read->page;
    struct marker *marker = read->marker;
    for (size_t i = 0; i < page->posts.count; i++)
        marker->unread += page->posts.items[i].post->author != read->user.number;
    marker->partial |= page->partial;
    page_clear(page);

    bool counted = window_is_empty(&page->walk.window) || marker->unread >= UNREAD_MAX;
    if (error != NULL || counted || ++read->pages == PAGES_MAX) {
        marker->partial |= !counted;
        end(read, error);
    } else {
        read_feed(read->service, &read->user, page, on_page, read);
    }
}

static void on_loaded(void *context, const struct error *error)
{
    struct marker_read *read = context;
    if (error != NULL) {
        end(read, error);
        return;
    }
    read->page.limit = PAGE_LIMIT_MAX;
    read->page.walk = walk_from_top();
    read->page.walk.window.after = read->marker->last_read;
    read_feed(read->service, &read->user, &read->page, on_page, read);
}

static void load(void *context, const struct error *error)
{
    struct marker_read *read = context;
    struct error refusal;
    if (error == NULL && read->outcome == WRITE_OVER_LIMIT)
        error =
            error_format(&refusal, STATUS_INVALID, "last_read is not the id of any post so far");
    if (error == NULL)
        error = outcome_refusal(read->outcome, &read->user, &refusal);
    if (error != NULL)
        end(read, error);
    else
        users_load_marker(read->service->store, read->user.number, &read->marker->last_read,
                          on_loaded, read);
}

void read_marker(struct service *service, const struct user *user, int64_t last_read,
                 struct marker *marker, done_fn *done, void *context)
{
    struct marker_read *read = mem_new(sizeof *read);
    *read =
        (struct marker_read){service, *user, .marker = marker, .done = done, .context = context};
    if (last_read != 0)
        users_move_marker(service->store, user->number, last_read, &read->outcome, load, read);
    else
        load(read, NULL);
}
