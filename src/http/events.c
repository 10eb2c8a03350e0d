/* The live feed, as Server-Sent Events. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "http/handlers.h"
#include "http/streaming_response.h"

struct event_source {
    struct lio_loop *loop;
    struct subscription *subscription;
    struct exchange *exchange; /* until the first batch */
    struct streaming_response *response;
    struct buf batch;
    struct lio_timer expiry;
};

static void add_event(void *context, const struct stream_event *event)
{
    static const char *const names[] = {
        [EVENT_POST] = "post",
        [EVENT_EDIT] = "edit",
        [EVENT_DELETE] = "delete",
        [EVENT_REFRESH] = "refresh",
    };
    struct buf *out = &((struct event_source *)context)->batch;
    struct cursor_text id = walk_to_newer(&(struct walk){.newer = event->position});
    if (event->kind == EVENT_HEARTBEAT) {
        buf_printf(out, ":\nid: %s\n\n", id.text);
        return;
    }
    buf_printf(out, "id: %s\nevent: %s\ndata: ", id.text, names[event->kind]);
    if (event->shown != NULL)
        visible_post_render(event->shown, out);
    else if (event->kind == EVENT_DELETE)
        buf_printf(out, "{\"id\":\"%" PRId64 "\"}", event->post);
    else
        buf_add_string(out, "{}");
    buf_add_string(out, "\n\n");
}

static void end(struct event_source *source, const struct error *error)
{
    subscription_cancel(source->subscription);
    lio_timer_stop(source->loop, &source->expiry);
    if (source->response != NULL)
        streaming_response_end(source->response, true);
    else
        exchange_fail(source->exchange, error);
    buf_fini(&source->batch);
    free(source);
}

static void on_expired(void *source)
{
    end(source, ERROR(STATUS_UNAUTHORIZED, "the token has expired"));
}

static void on_ready(void *context)
{
    struct event_source *source = context;
    if (streaming_response_has_client(source->response))
        subscription_ask_for_more(source->subscription);
    else
        end(source, NULL);
}

static void on_batch(void *context, const struct error *error)
{
    struct event_source *source = context;
    if (error != NULL) {
        end(source, error);
        return;
    }
    if (source->response == NULL) {
        exchange_add_header(source->exchange, "x-accel-buffering", "no"); /* for nginx */
        source->response =
            streaming_response_start(source->exchange, "text/event-stream", on_ready, source);
    }
    streaming_response_send(source->response, &source->batch);
}

/* A browser that reconnects sends the header, and also the URL that it began with. */
static bool read_position(const struct request *request, struct stream_request *stream,
                          struct error *error)
{
    struct bytes header = request->headers[HEADER_LAST_EVENT_ID];
    const char *since = target_value(&request->target, "since");
    struct walk walk = {0};
    if (since != NULL && !walk_from_newer(&walk, since))
        return error_set(error, STATUS_INVALID, "since is not the \"newer\" of a page");
    char *id = mem_copy(header.data, header.size);
    bool valid = header.size == 0 || walk_from_newer(&walk, id);
    free(id);
    stream->resumes = since != NULL || header.size > 0;
    stream->position = walk.newer;
    return valid || error_set(error, STATUS_INVALID, "Last-Event-ID is not the id of an event");
}

bool get_stream(struct request *request, struct error *error)
{
    struct event_source *source = mem_new(sizeof *source);
    struct stream_request stream = {
        .user = request->actor.user,
        .by_user_token = !request->credential.is_server_key,
        .on_event = add_event,
        .context = source,
    };
    if (read_position(request, &stream, error) &&
        request_exclusions(request, &stream.exclude, error))
        source->subscription = stream_hub_subscribe(request->streams, &stream, on_batch, error);
    if (source->subscription == NULL) {
        if (error->status == STATUS_RATE_LIMITED)
            exchange_add_header(request->exchange, "retry-after", "15");
        free(source);
        return false;
    }
    source->loop = request->service->loop;
    source->exchange = request->exchange;
    if (stream.by_user_token)
        lio_timer_start(source->loop, &source->expiry, request->credential.valid_ms, on_expired,
                        source);
    return true;
}
