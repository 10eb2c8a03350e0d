#include "files/file_events.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/scope.h"
#include "files/file.h"

struct stream {
    struct lio_loop *loop;
    struct stream_request request;
    bool is_due;
    struct lio_task sending;
    done_fn *done;
    void *context;
};

static void *open_stream(struct service *service, const struct stream_request *request,
                         const struct stream_time *time)
{
    (void)time;
    struct stream stream = {service->loop, *request, .is_due = request->resumes};
    return mem_copy(&stream, sizeof stream);
}

static void notice(void *state, const struct change_summary *changes)
{
    struct stream *stream = state;
    stream->is_due |=
        changes == NULL || change_summary_has(changes, CHANGE_FILES, stream->request.user.number);
}

static bool has_work(const void *state)
{
    return ((const struct stream *)state)->is_due;
}

static void send_event(void *context)
{
    struct stream *stream = context;
    struct buf json = {0};
    buf_add_string(&json, "{}");
    stream->is_due = false;
    stream_send(&stream->request, "files", &json);
    stream->done(stream->context, NULL);
}

static void work(void *state, done_fn *done, void *context)
{
    struct stream *stream = state;
    stream->done = done;
    stream->context = context;
    lio_defer(stream->loop, &stream->sending, send_event, stream);
}

const struct event_source file_events = {"files",  true, open_stream, notice,
                                         has_work, work, free,        SCOPE_FILES};
