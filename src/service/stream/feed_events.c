/*
 * A batch does the first of these that is due:
 *
 *     open      learn whose posts belong, and where to start
 *     changes   send some edits and deletions
 *     replay    fetch those since the position from the change logs, where some were missed
 *     backlog   send some of the posts that the last poll or slice found
 *     slice     list the next oldest posts from the author index, where a poll was too far behind
 *     poll      walk through what has come since the position
 *
 * Posts go out oldest first, so the position can rise with each. It never passes the settled point
 * that the change ring had reached when the poll began, and by then every change up to there was
 * sent. Posts above it are remembered, so that the next poll does not send them again.
 *
 * A poll reads newest first, and can send nothing until it has reached the position. So if that is
 * far off, slices finish the poll from the other end. They read the index and the follows after the
 * poll began, and so hold every post up to its settled point.
 */
#include "service/stream/feed_events.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "feed/id.h"
#include "service/read/read_feed.h"
#include "store/data/author_index.h"
#include "store/log/tick.h"

enum {
    BATCH_SIZE = BUILD_DEPTH,
    POLL_PAGES_MAX = 8,
    SLICE_SIZE = 2000, /* ids from each server */
    SENT_MAX = 10000,  /* above the position */
    CHANGES_MAX = 1000,
    REPOSTS_KEPT = 32,
    RETRY_US = 500 * 1000,
};

/* A repost that was sent, and so changes with its original. */
struct repost {
    int64_t original;
    int64_t author;
    int64_t post;
};

struct stream {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    struct follow_set *follows; /* as of the last batch; NULL until it has opened */

    int64_t position;
    int64_t due;     /* there may be posts up to here */
    bool woken;      /* by a change that came after the last poll began */
    int64_t ceiling; /* the position once all that the poll finds is sent */
    int64_t listed;  /* slices have come this far; ID_MAX if none is due */
    struct numbers sent;
    struct numbers backlog; /* newest first */
    bool must_replay;
    struct numbers changes; /* author, post, author, post ... */
    struct repost reposts[REPOSTS_KEPT];
    size_t repost_count; /* ever */

    int64_t sent_position;
    int64_t sent_us;
    int64_t polled_us;
    int64_t retry_us;
};

struct batch {
    struct stream *stream;
    struct page page;
    int pages;
    size_t picked;
    struct window slice_window;
    struct id_list slice;
    struct changed_bodies replayed;
    done_fn *done;
    void *context;
};

static void *open_feed(struct service *service, const struct stream_request *request,
                       const struct stream_time *time)
{
    struct stream *stream = mem_new(sizeof *stream);
    *stream = (struct stream){
        .service = service,
        .request = *request,
        .time = time,
        .position = request->resumes ? request->position : time->settled,
        .listed = ID_MAX,
        .must_replay = request->resumes,
        .sent_position = -1,
    };
    return stream;
}

static void close_feed(void *state)
{
    struct stream *stream = state;
    cached_release(stream->follows);
    numbers_fini(&stream->sent);
    numbers_fini(&stream->backlog);
    numbers_fini(&stream->changes);
    free(stream);
}

/* Noticing. ------------------------------------------------------------------------------------ */

static void wake(struct stream *stream)
{
    stream->due = MAX(stream->due, stream->time->horizon);
    stream->woken = true;
}

static void note_change(struct stream *stream, int64_t author, int64_t post)
{
    if (stream->changes.count / 2 >= CHANGES_MAX) {
        stream->must_replay = true;
        return;
    }
    numbers_add(&stream->changes, author);
    numbers_add(&stream->changes, post);
}

static void notice_edits(struct stream *stream, const struct change_summary *summary)
{
    const struct numbers *authors = &stream->follows->authors;
    const struct numbers *changes = &summary->changes;
    if (numbers_intersect(&summary->changed_authors, authors))
        for (size_t i = 0; i < changes->count; i += 2)
            if (numbers_contain(authors, changes->items[i]))
                note_change(stream, changes->items[i], changes->items[i + 1]);
    for (size_t i = 0; changes->count > 0 && i < MIN(stream->repost_count, REPOSTS_KEPT); i++)
        if (numbers_contain(&summary->changed_posts, stream->reposts[i].original))
            note_change(stream, stream->reposts[i].author, stream->reposts[i].post);
}

static void notice(void *state, const struct change_summary *summary)
{
    struct stream *stream = state;
    if (stream->follows == NULL)
        return;
    if (summary == NULL || change_summary_has_posts_for(summary, stream->request.user.number,
                                                        &stream->follows->authors))
        wake(stream);
    if (summary == NULL)
        stream->must_replay = true;
    else
        notice_edits(stream, summary);
}

static bool heartbeat_is_due(const struct stream *stream)
{
    int64_t interval_us = 1000 * stream->service->process->settings->api.heartbeat_ms;
    return stream->time->now_us - stream->sent_us >= interval_us;
}

/* A post is in the change log before it is delivered, so one poll may not find it. */
static bool poll_is_due(const struct stream *stream)
{
    const struct stream_time *time = stream->time;
    return stream->position < stream->due && (stream->woken || time->settled >= stream->due ||
                                              time->now_us - stream->polled_us >= RETRY_US);
}

static bool has_work(const void *state)
{
    const struct stream *stream = state;
    return stream->time->now_us >= stream->retry_us &&
           (stream->follows == NULL || stream->must_replay || stream->changes.count > 0 ||
            stream->backlog.count > 0 || stream->listed != ID_MAX || poll_is_due(stream) ||
            heartbeat_is_due(stream));
}

/* Sending. ------------------------------------------------------------------------------------- */

static void send_event(struct stream *stream, const char *name, const char *data)
{
    stream->sent_position = stream->position;
    stream->sent_us = stream->time->now_us;
    struct stream_event event = {name, data, true, stream->position};
    stream->request.on_event(stream->request.context, &event);
}

static void send_post_event(struct stream *stream, const char *name,
                            const struct visible_post *post)
{
    struct buf json = {0};
    visible_post_render(post, &json);
    metrics_add(METRIC_STREAM_EVENTS, 1);
    send_event(stream, name, json.data);
    buf_fini(&json);
}

static void send_deletion(struct stream *stream, int64_t post)
{
    char json[32];
    snprintf(json, sizeof json, "{\"id\":\"%" PRId64 "\"}", post);
    metrics_add(METRIC_STREAM_EVENTS, 1);
    send_event(stream, "delete", json);
}

static void send_new_post(struct stream *stream, const struct visible_post *visible)
{
    const struct rendered_post *post = visible->post;
    if (!numbers_insert(&stream->sent, post->id))
        return;
    if (visible->original != NULL)
        stream->reposts[stream->repost_count++ % REPOSTS_KEPT] =
            (struct repost){post->repost_of, post->author, post->id};
    stream->position = MAX(stream->position, MIN(post->id, stream->ceiling));
    send_post_event(stream, "post", visible);
}

static void advance_position(struct stream *stream)
{
    if (stream->backlog.count == 0) {
        numbers_fini(&stream->backlog);
        stream->position = MAX(stream->position, MIN(stream->ceiling, stream->listed));
    }
    numbers_drop_through(&stream->sent, stream->position);
}

/* Batches. ------------------------------------------------------------------------------------- */

static void end_batch(struct batch *batch, const struct error *error)
{
    static const struct error behind = {STATUS_OVERLOADED, "delivery is too far behind"};
    struct stream *stream = batch->stream;
    bool has_opened = stream->follows != NULL;
    if (error != NULL)
        stream->retry_us = stream->time->now_us + RETRY_US;
    if (has_opened && (stream->sent_position != stream->position || heartbeat_is_due(stream)))
        send_event(stream, NULL, "");
    page_fini(&batch->page);
    numbers_fini(&batch->replayed.posts);
    numbers_fini(&batch->slice.ids);
    batch->done(batch->context, !has_opened                     ? error
                                : stream->sent.count > SENT_MAX ? &behind
                                                                : NULL);
    free(batch);
}

static bool have_same_authors(const struct follow_set *a, const struct follow_set *b)
{
    return a == b ||
           (a->authors.count == b->authors.count &&
            memcmp(a->authors.items, b->authors.items, a->authors.count * sizeof(int64_t)) == 0);
}

/* Ends the batch unless the page is whole. A new followee's posts may have gone unnoticed. */
static bool accept_page(struct batch *batch, const struct error *error)
{
    static const struct error partial = {STATUS_UNAVAILABLE, "a server has not been heard from"};
    struct stream *stream = batch->stream;
    if (error != NULL || batch->page.partial) {
        end_batch(batch, error != NULL ? error : &partial);
        return false;
    }
    if (stream->follows == NULL || !have_same_authors(stream->follows, batch->page.follows))
        wake(stream);
    cached_release(stream->follows);
    stream->follows = cached_hold(batch->page.follows);
    return true;
}

static void read_page(struct batch *batch, done_fn *on_page)
{
    read_feed(batch->stream->service, &batch->stream->request.user, &batch->page, on_page, batch);
}

/* A new stream begins with what comes after it, so what shows already counts as sent. */
static void on_opened(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    const struct visible_posts *posts = &batch->page.posts;
    if (!accept_page(batch, error))
        return;
    for (size_t i = 0; !stream->request.resumes && i < posts->count; i++)
        numbers_insert(&stream->sent, posts->items[i].post->id);
    if (stream->request.resumes && !window_is_empty(&batch->page.walk.window))
        stream->listed = stream->position;
    end_batch(batch, NULL);
}

/* This page also begins a poll, for a stream that has missed more than it holds. */
static void read_first_page(struct batch *batch)
{
    batch->stream->ceiling = batch->stream->time->settled;
    read_page(batch, on_opened);
}

static void on_replayed(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    struct numbers *changes = &batch->replayed.posts;
    stream->must_replay |= error != NULL;
    if (error == NULL && (batch->replayed.incomplete || changes->count / 2 >= CHANGES_MAX)) {
        stream->changes.count = 0;
        send_event(stream, "refresh", "{}");
    } else if (error == NULL) {
        for (size_t i = 0; i < changes->count; i++)
            numbers_add(&stream->changes, changes->items[i]);
    }
    end_batch(batch, error);
}

static void replay(struct batch *batch)
{
    struct stream *stream = batch->stream;
    stream->must_replay = false;
    tick_read_changed_bodies(stream->service->store, stream->position, &stream->follows->authors,
                             CHANGES_MAX, &batch->replayed, on_replayed, batch);
}

static void on_changes_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    const struct visible_posts *posts = &batch->page.posts;
    if (!accept_page(batch, error))
        return;
    for (size_t i = 0, visible = 0; i < batch->picked; i++) {
        int64_t author = stream->changes.items[2 * i];
        int64_t post = stream->changes.items[2 * i + 1];
        if (visible < posts->count && posts->items[visible].post->id == post)
            send_post_event(stream, "edit", &posts->items[visible++]);
        else if (numbers_contain(&stream->follows->authors, author))
            send_deletion(stream, post);
    }
    numbers_drop_first(&stream->changes, 2 * batch->picked);
    end_batch(batch, NULL);
}

static void read_changes(struct batch *batch)
{
    const struct numbers *changes = &batch->stream->changes;
    batch->picked = MIN(changes->count / 2, BATCH_SIZE);
    batch->page.walk.exclude = 0; /* a post that is left out would pass for a deleted one */
    for (size_t i = 0; i < batch->picked; i++)
        numbers_add(&batch->page.picked, changes->items[2 * i + 1]);
    read_page(batch, on_changes_read);
}

static void on_backlog_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    if (!accept_page(batch, error))
        return;
    for (size_t i = 0; i < batch->page.posts.count; i++)
        send_new_post(stream, &batch->page.posts.items[i]);
    stream->backlog.count -= batch->picked;
    advance_position(stream);
    end_batch(batch, NULL);
}

static void read_backlog(struct batch *batch)
{
    const struct numbers *backlog = &batch->stream->backlog;
    batch->picked = MIN(backlog->count, BATCH_SIZE);
    for (size_t i = 1; i <= batch->picked; i++)
        numbers_add(&batch->page.picked, backlog->items[backlog->count - i]);
    read_page(batch, on_backlog_read);
}

static void add_to_backlog(struct stream *stream, int64_t post)
{
    if (!numbers_contain(&stream->sent, post))
        numbers_add(&stream->backlog, post);
}

static void on_slice_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    const struct numbers *ids = &batch->slice.ids;
    if (error == NULL) {
        for (size_t i = ids->count; i-- > 0;)
            if (!id_is_imported(ids->items[i]))
                add_to_backlog(stream, ids->items[i]);
        int64_t before = batch->slice_window.before;
        stream->listed = before == ID_MAX ? ID_MAX : before - 1;
        advance_position(stream);
    }
    end_batch(batch, error);
}

static void read_slice(struct batch *batch)
{
    struct stream *stream = batch->stream;
    batch->slice_window = (struct window){.after = stream->listed, .before = ID_MAX};
    author_index_read_forward(stream->service->store, stream->request.requester,
                              &stream->follows->authors, &batch->slice_window, SLICE_SIZE,
                              &batch->slice, on_slice_read, batch);
}

/* A poll reads newest first, so only its last page can be sent at once. */
static void on_polled(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    struct page *page = &batch->page;
    if (error != NULL || page->partial)
        numbers_fini(&stream->backlog);
    if (!accept_page(batch, error))
        return;
    stream->ceiling = MIN(stream->ceiling, page->walk.newer);
    if (window_is_empty(&page->walk.window)) {
        for (size_t i = page->posts.count; i-- > 0;)
            send_new_post(stream, &page->posts.items[i]);
        advance_position(stream);
        end_batch(batch, NULL);
        return;
    }
    if (++batch->pages == POLL_PAGES_MAX || page->cost.index_reads > 0) {
        numbers_fini(&stream->backlog);
        stream->listed = stream->position;
        end_batch(batch, NULL);
        return;
    }
    for (size_t i = 0; i < page->posts.count; i++)
        add_to_backlog(stream, page->posts.items[i].post->id);
    page_clear(page);
    read_page(batch, on_polled);
}

static void poll_for_posts(struct batch *batch)
{
    struct stream *stream = batch->stream;
    stream->woken = false;
    stream->polled_us = stream->time->now_us;
    stream->ceiling = stream->time->settled;
    read_page(batch, on_polled);
}

static void work(void *state, done_fn *done, void *context)
{
    struct stream *stream = state;
    struct batch *batch = mem_new(sizeof *batch);
    batch->stream = stream;
    batch->page.requester = stream->request.requester;
    batch->page.limit = BATCH_SIZE;
    batch->page.walk = walk_since(stream->position);
    batch->page.walk.exclude = stream->request.exclude;
    batch->done = done;
    batch->context = context;
    if (stream->follows == NULL)
        read_first_page(batch);
    else if (stream->changes.count > 0)
        read_changes(batch);
    else if (stream->must_replay)
        replay(batch);
    else if (stream->backlog.count > 0)
        read_backlog(batch);
    else if (stream->listed != ID_MAX)
        read_slice(batch);
    else
        poll_for_posts(batch);
}

const struct event_source core_events[] = {
    {"feed", false, open_feed, notice, has_work, work, close_feed},
    {0},
};
