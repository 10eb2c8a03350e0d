/*
 * A stream's feed works in batches. The first opens it. After that, what must be taken back or
 * corrected comes before any new post, and a quiet stream polls at each heartbeat.
 */
#include "service/stream/feed_events.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "service/stream/send_posts.h"
#include "service/stream/send_revisions.h"

static void *open_stream(struct service *service, const struct stream_request *request,
                         const struct stream_time *time)
{
    struct feed_stream *stream = mem_new(sizeof *stream);
    *stream = (struct feed_stream){
        .service = service,
        .request = *request,
        .time = time,
        .position = request->resumes ? request->position : time->settled,
        .listed = ID_MAX,
        .revisions = {.wants_earlier = request->wants_earlier, .must_replay = request->resumes},
        .sent_position = -1,
    };
    return stream;
}

static void close_stream(void *state)
{
    struct feed_stream *stream = state;
    cached_release(stream->reading.follows);
    cached_release(stream->reading.members);
    numbers_fini(&stream->sent);
    send_order_fini(&stream->backlog);
    revisions_clear(&stream->revisions);
    free(stream);
}

static void notice(void *state, const struct change_summary *summary)
{
    struct feed_stream *stream = state;
    if (stream->reading.follows == NULL)
        return;
    if (summary == NULL ||
        change_summary_has_posts_for(summary, stream->request.user.number, &stream->reading.feed))
        feed_stream_wake(stream);
    if (summary == NULL)
        stream->revisions.must_replay = true;
    else
        revisions_notice(&stream->revisions, summary, &stream->reading);
}

static bool has_work(const void *state)
{
    const struct feed_stream *stream = state;
    return stream->time->now_us >= stream->retry_us &&
           (stream->reading.follows == NULL || stream->is_gone ||
            revisions_are_due(&stream->revisions) || send_posts_is_due(stream) ||
            feed_stream_heartbeat_is_due(stream));
}

static void work(void *state, done_fn *done, void *context)
{
    struct feed_stream *stream = state;
    if (stream->is_gone)
        done(context, ERROR(STATUS_NOT_FOUND, "no such feed"));
    else if (stream->reading.follows == NULL)
        send_posts_open(batch_new(stream, done, context));
    else if (revisions_are_due(&stream->revisions))
        send_revisions(batch_new(stream, done, context));
    else
        send_posts(batch_new(stream, done, context));
}

const struct event_source feed_events = {"feed",   false, open_stream,          notice,
                                         has_work, work,  .close = close_stream};
