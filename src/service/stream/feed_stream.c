#include "service/stream/feed_stream.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "service/read/read_feed.h"

enum {
    SENT_MAX = 10000 /* above the position */
};

void feed_stream_wake(struct feed_stream *stream)
{
    stream->due = MAX(stream->due, stream->time->horizon);
    stream->woken = true;
}

bool feed_stream_heartbeat_is_due(const struct feed_stream *stream)
{
    int64_t interval_us = 1000 * stream->service->process->settings->api.heartbeat_ms;
    return stream->time->now_us - stream->sent_us >= interval_us;
}

static void send_event(struct feed_stream *stream, const char *name, const char *data)
{
    stream->sent_position = stream->position;
    stream->sent_us = stream->time->now_us;
    struct stream_event event = {name, data, true, .position = stream->position};
    stream->request.on_event(stream->request.context, &event);
}

void feed_stream_send(struct feed_stream *stream, const char *name, json_t *data)
{
    char *json = mem_check(json_dumps(data, JSON_COMPACT));
    metrics_add(METRIC_STREAM_EVENTS, 1);
    send_event(stream, name, json);
    free(json);
    json_decref(data);
}

void batch_send_post(struct stream_batch *batch, const char *name, size_t index)
{
    struct buf json = {0};
    stream_send_profiles(&batch->stream->request, &batch->page.posts.profiles);
    visible_posts_open(&batch->page.posts, index, &json);
    buf_add_string(&json, "}");
    metrics_add(METRIC_STREAM_EVENTS, 1);
    send_event(batch->stream, name, json.data);
    buf_fini(&json);
}

struct stream_batch *batch_new(struct feed_stream *stream, done_fn *done, void *context)
{
    struct stream_batch *batch = mem_new(sizeof *batch);
    batch->stream = stream;
    batch->page.name = stream->request.feed.kind != FEED_HOME ? &stream->request.feed : NULL;
    batch->page.requester = stream->request.requester;
    batch->page.posts.with = stream->request.with;
    batch->page.limit = STREAM_BATCH_SIZE;
    batch->page.ceiling = stream->ceiling;
    batch->page.walk = walk_since(stream->position);
    batch->page.walk.exclude = stream->request.exclude;
    batch->page.walk.keeps_repeats = true; /* a stream leaves out the later ones, as it sends */
    batch->done = done;
    batch->context = context;
    return batch;
}

void batch_read_page(struct stream_batch *batch, done_fn *on_page)
{
    const struct feed_stream *stream = batch->stream;
    read_feed(stream->service, &(struct actor){.user = stream->request.user}, &batch->page, on_page,
              batch);
}

static void take_all_back(struct feed_stream *stream)
{
    const struct feed_name *name = &stream->request.feed;
    if (name->kind == FEED_GROUP)
        feed_stream_send(stream, "retract", json_pack("{s:s}", "group", name->subject.name));
    else
        feed_stream_send(stream, "refresh", json_object());
    stream->is_gone = true;
}

bool batch_accept_page(struct stream_batch *batch, const struct error *error)
{
    static const struct error partial = {STATUS_UNAVAILABLE, "a server has not been heard from"};
    struct feed_stream *stream = batch->stream;
    struct reading old = stream->reading;
    struct reading new = {batch->page.feed, batch->page.follows, batch->page.members};
    if (error == NULL && batch->page.partial)
        error = &partial;
    if (error != NULL && error->status == STATUS_NOT_FOUND && old.follows != NULL)
        take_all_back(stream);
    bool changed =
        error == NULL && old.follows != NULL && revisions_compare(&stream->revisions, &old, &new);
    if (error == NULL) {
        if (old.follows == NULL || changed)
            feed_stream_wake(stream);
        stream->reading =
            (struct reading){new.feed, cached_hold(new.follows), cached_hold(new.members)};
        cached_release(old.follows);
        cached_release(old.members);
    }
    if (error == NULL && !changed)
        return true;
    if (batch->pages > 0)
        send_order_fini(&stream->backlog); /* of a poll that is not finished */
    batch_end(batch, error);
    return false;
}

void batch_end(struct stream_batch *batch, const struct error *error)
{
    static const struct error behind = {STATUS_OVERLOADED, "delivery is too far behind"};
    struct feed_stream *stream = batch->stream;
    bool has_opened = stream->reading.follows != NULL;
    if (error != NULL)
        stream->retry_us = stream->time->now_us + STREAM_RETRY_US;
    if (has_opened &&
        (stream->sent_position != stream->position || feed_stream_heartbeat_is_due(stream)))
        send_event(stream, NULL, "");
    page_fini(&batch->page);
    numbers_fini(&batch->replay.changes);
    change_summary_fini(&batch->dependents);
    free(batch->lost_authors);
    numbers_fini(&batch->slice.ids);
    batch->done(batch->context, !has_opened                     ? error
                                : stream->sent.count > SENT_MAX ? &behind
                                                                : NULL);
    free(batch);
}
