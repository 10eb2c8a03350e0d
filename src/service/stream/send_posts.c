/*
 * A batch does the first of these that is due:
 *
 *     backlog   send some of the posts that the last poll or slice found
 *     released  list the posts that were held at the position, before the slices begin
 *     slice     list the next oldest posts from the indexes, where a poll was too far behind
 *     poll      walk through what has come since the position
 *
 * Posts go out in the order of their places (see feed/send_order.h), so the position can rise with
 * each. It never passes the settled point that the change ring had reached when the poll began, and
 * by then every change up to there was sent. Posts above it are remembered, so that the next poll
 * does not send them again.
 *
 * A poll reads newest first, and can send nothing until it has reached the position. So if that is
 * far off, slices finish the poll from the other end. They read the index and the follows after the
 * poll began, and so hold every post up to its settled point.
 */
#include "service/stream/send_posts.h"

#include <sys/param.h>

#include "feed/id.h"
#include "store/data/releases.h"

enum {
    POLL_PAGES_MAX = 8,
    SLICE_SIZE = 2000, /* ids from each server */
};

/* Sending. ------------------------------------------------------------------------------------- */

static int64_t place_of(const struct rendered_post *post)
{
    return MAX(post->id, post->links->traits.released);
}

static void send_post(struct stream_batch *batch, size_t index)
{
    struct feed_stream *stream = batch->stream;
    const struct visible_post *visible = &batch->page.posts.items[index];
    const struct rendered_post *post = visible->post;
    if (!numbers_insert(&stream->sent, post->id))
        return;
    stream->position = MAX(stream->position, MIN(place_of(post), stream->ceiling));
    if (post->plain && !stream->request.keeps_repeats && stream->request.feed.kind == FEED_HOME &&
        given_posts_have(&stream->given, post->links->repost_of))
        return;
    given_posts_add(&stream->given, visible_post_subject(visible)->id);
    batch_send_post(batch, "post", index);
}

static void add_to_backlog(struct feed_stream *stream, int64_t place, int64_t post)
{
    if (!numbers_contain(&stream->sent, post))
        send_order_add(&stream->backlog, (struct placed_post){place, post});
}

/* The last place before which nothing is left to list or to load. */
static int64_t reached(const struct feed_stream *stream)
{
    return MIN(stream->listed, send_order_at(&stream->backlog, 0).place - 1);
}

static void advance_position(struct feed_stream *stream)
{
    send_order_sort(&stream->backlog);
    stream->position = MAX(stream->position, MIN(stream->ceiling, reached(stream)));
    numbers_drop_through(&stream->sent, stream->position);
}

/* Only a loaded post shows that it was held, and it may then have to wait for its turn. */
static void send_page(struct stream_batch *batch)
{
    struct feed_stream *stream = batch->stream;
    const struct visible_posts *posts = &batch->page.posts;
    int64_t last = reached(stream);
    struct send_order due = {0};
    for (size_t i = 0; i < posts->count; i++) {
        const struct rendered_post *post = posts->items[i].post;
        if (place_of(post) <= last)
            send_order_add(&due, (struct placed_post){place_of(post), (int64_t)i});
        else
            add_to_backlog(stream, place_of(post), post->id);
    }
    send_order_sort(&due);
    for (size_t i = 0; i < send_order_count(&due); i++)
        send_post(batch, (size_t)send_order_at(&due, i).id);
    send_order_fini(&due);
    advance_position(stream);
    batch_end(batch, NULL);
}

static void on_backlog_read(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    if (!batch_accept_page(batch, error))
        return;
    send_order_drop_first(&batch->stream->backlog, batch->picked);
    send_page(batch);
}

static bool is_listed(const struct feed_stream *stream, size_t index)
{
    return index < send_order_count(&stream->backlog) &&
           send_order_at(&stream->backlog, index).place <= stream->listed;
}

static void read_backlog(struct stream_batch *batch)
{
    const struct feed_stream *stream = batch->stream;
    while (batch->picked < STREAM_BATCH_SIZE && is_listed(stream, batch->picked))
        numbers_add(&batch->page.picked, send_order_at(&stream->backlog, batch->picked++).id);
    batch_read_page(batch, on_backlog_read);
}

/* Slices. -------------------------------------------------------------------------------------- */

static void begin_slices(struct feed_stream *stream)
{
    bool has_releases = view_read(stream->service->process->view).last_release > stream->position;
    stream->listed = stream->position;
    stream->released_before = has_releases ? ID_MAX : 0;
}

static void on_released_read(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    const struct numbers *ids = &batch->slice.ids;
    for (size_t i = 0; error == NULL && i < ids->count; i++)
        add_to_backlog(batch->stream, ids->items[i], ids->items[i]);
    send_order_sort(&batch->stream->backlog);
    if (error == NULL)
        batch->stream->released_before = ids->count == SLICE_SIZE ? ids->items[SLICE_SIZE - 1] : 0;
    batch_end(batch, error);
}

static void read_released(struct stream_batch *batch)
{
    const struct feed_stream *stream = batch->stream;
    struct release_query query = {stream->request.requester, &stream->reading.feed,
                                  stream->position,          stream->ceiling,
                                  stream->released_before,   SLICE_SIZE};
    releases_list(stream->service->store, &query, &batch->slice.ids, on_released_read, batch);
}

static void on_slice_read(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    struct feed_stream *stream = batch->stream;
    const struct numbers *ids = &batch->slice.ids;
    if (error == NULL) {
        for (size_t i = ids->count; i-- > 0;)
            if (!id_is_imported(ids->items[i]))
                add_to_backlog(stream, ids->items[i], ids->items[i]);
        int64_t before = batch->slice_window.before;
        stream->listed = before == ID_MAX ? ID_MAX : before - 1;
        advance_position(stream);
    }
    batch_end(batch, error);
}

static void read_slice(struct stream_batch *batch)
{
    struct feed_stream *stream = batch->stream;
    batch->slice_window = (struct window){.after = stream->listed, .before = ID_MAX};
    feed_index_read_forward(stream->service->store, stream->request.requester,
                            &stream->reading.feed, &batch->slice_window, SLICE_SIZE, &batch->slice,
                            on_slice_read, batch);
}

/* Polls. --------------------------------------------------------------------------------------- */

/* A poll reads newest first, so only its last page can be sent at once. */
static void on_polled(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    struct feed_stream *stream = batch->stream;
    struct page *page = &batch->page;
    if (!batch_accept_page(batch, error))
        return;
    stream->ceiling = MIN(stream->ceiling, page->walk.newer);
    if (page_ends_walk(page)) {
        send_order_sort(&stream->backlog);
        send_page(batch);
        return;
    }
    if (++batch->pages == POLL_PAGES_MAX || page->cost.index_reads > 0) {
        send_order_fini(&stream->backlog);
        begin_slices(stream);
        batch_end(batch, NULL);
        return;
    }
    for (size_t i = 0; i < page->posts.count; i++)
        add_to_backlog(stream, place_of(page->posts.items[i].post), page->posts.items[i].post->id);
    page_clear(page);
    batch_read_page(batch, on_polled);
}

static void poll_for_posts(struct stream_batch *batch)
{
    struct feed_stream *stream = batch->stream;
    stream->woken = false;
    stream->polled_us = stream->time->now_us;
    batch->page.ceiling = stream->ceiling = stream->time->settled;
    batch_read_page(batch, on_polled);
}

/* A new stream begins with what comes after it, so what shows already counts as sent. */
static void on_opened(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    struct feed_stream *stream = batch->stream;
    const struct visible_posts *posts = &batch->page.posts;
    if (!batch_accept_page(batch, error))
        return;
    for (size_t i = 0; !stream->request.resumes && i < posts->count; i++)
        numbers_insert(&stream->sent, posts->items[i].post->id);
    if (stream->request.resumes && !window_is_empty(&batch->page.walk.window))
        begin_slices(stream);
    batch_end(batch, NULL);
}

/* This page also begins a poll, for a stream that has missed more than it holds. */
void send_posts_open(struct stream_batch *batch)
{
    batch->page.ceiling = batch->stream->ceiling = batch->stream->time->settled;
    batch_read_page(batch, on_opened);
}

/* A post is in the change log before it is delivered, so one poll may not find it. */
static bool poll_is_due(const struct feed_stream *stream)
{
    const struct stream_time *time = stream->time;
    return stream->position < stream->due && (stream->woken || time->settled >= stream->due ||
                                              time->now_us - stream->polled_us >= STREAM_RETRY_US);
}

bool send_posts_is_due(const struct feed_stream *stream)
{
    return send_order_count(&stream->backlog) > 0 || stream->listed != ID_MAX ||
           poll_is_due(stream);
}

void send_posts(struct stream_batch *batch)
{
    const struct feed_stream *stream = batch->stream;
    if (is_listed(stream, 0))
        read_backlog(batch);
    else if (stream->released_before != 0)
        read_released(batch);
    else if (stream->listed != ID_MAX)
        read_slice(batch);
    else
        poll_for_posts(batch);
}
