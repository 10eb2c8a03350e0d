/* A live feed, as Server-Sent Events. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/cursor.h"
#include "feed/id.h"
#include "http/dispatch.h"
#include "http/handlers.h"
#include "http/streaming_response.h"

enum {
    SECONDS_MAX = 3600
};

struct event_stream {
    struct requester requester;
    struct lio_loop *loop;
    struct subscription *subscription;
    struct exchange *exchange; /* until the first batch */
    struct streaming_response *response;
    struct buf batch;
    struct lio_timer expiry;
    struct cursor_text positions[2]; /* of the feed, and of a part if it has one */
};

static void add_event(void *context, const struct stream_event *event)
{
    struct event_stream *events = context;
    struct buf *out = &events->batch;
    const char *of_feed = events->positions[0].text;
    const char *of_part = events->positions[1].text;
    if (event->has_position)
        events->positions[event->is_of_part] =
            walk_to_newer(&(struct walk){.newer = event->position});
    if (event->has_position && of_feed[0] == '\0')
        return; /* a part has opened before the feed */
    if (event->name == NULL)
        buf_add_string(out, ":\n");
    if (event->has_position)
        buf_printf(out, "id: %s%s%s\n", of_feed, of_part[0] != '\0' ? "." : "", of_part);
    if (event->name != NULL) {
        buf_printf(out, "event: %s\ndata: ", event->name);
        buf_add_string(out, event->data);
        buf_add_string(out, "\n");
    }
    buf_add_string(out, "\n");
}

static void end(struct event_stream *events, const struct error *error)
{
    subscription_cancel(events->subscription);
    lio_timer_stop(events->loop, &events->expiry);
    if (events->response != NULL)
        streaming_response_end(events->response, true);
    else
        exchange_fail(events->exchange, error);
    buf_fini(&events->batch);
    free(events);
}

static void on_expired(void *events)
{
    end(events, ERROR(STATUS_UNAVAILABLE, "the stream's time has passed before it could open"));
}

static void on_ready(void *context)
{
    struct event_stream *events = context;
    if (streaming_response_has_client(events->response))
        subscription_ask_for_more(events->subscription);
    else
        end(events, NULL);
}

static void on_batch(void *context, const struct error *error)
{
    struct event_stream *events = context;
    if (error != NULL) {
        end(events, error);
        return;
    }
    if (events->response == NULL) {
        exchange_add_header(events->exchange, "x-accel-buffering", "no"); /* for nginx */
        events->response =
            streaming_response_start(events->exchange, "text/event-stream", on_ready, events);
    }
    streaming_response_send(events->response, &events->batch);
}

/* Once the stream has begun, a write finds out that its client has left. */
static bool has_left(const struct requester *requester)
{
    const struct event_stream *events = CONTAINER_OF(requester, struct event_stream, requester);
    return events->response == NULL && exchange_is_abandoned(events->exchange);
}

static bool has_fallen_silent(void *context)
{
    const struct event_stream *events = context;
    return events->response != NULL && streaming_response_is_unanswered(events->response);
}

/* A cursor, which serves the feed and a part alike, or one for each with a dot between them. */
static bool parse_position(struct bytes given, struct stream_request *stream)
{
    char *text = mem_copy(given.data, given.size);
    char *of_part = strchr(text, '.');
    if (of_part != NULL)
        *of_part++ = '\0';
    struct walk feed = {0};
    struct walk part = {0};
    bool valid =
        walk_from_newer(&feed, text) && walk_from_newer(&part, of_part != NULL ? of_part : text);
    free(text);
    stream->resumes = true;
    stream->position = feed.newer;
    stream->part_position = part.newer;
    return valid;
}

/* A browser that reconnects sends the header, and also the URL that it began with. */
static bool read_position(const struct request *request, struct stream_request *stream,
                          struct error *error)
{
    struct bytes header = request->headers[HEADER_LAST_EVENT_ID];
    const char *since = target_value(&request->target, "since");
    if (since != NULL && !parse_position((struct bytes){since, strlen(since)}, stream))
        return error_set(error, STATUS_INVALID, "since is not the \"newer\" of a page");
    return header.size == 0 || parse_position(header, stream) ||
           error_set(error, STATUS_INVALID, "Last-Event-ID is not the id of an event");
}

/* The parameter is the path of a page, which is read as that page's route would read it. */
static bool read_feed_name(const struct request *request, struct feed_name *name,
                           struct error *error)
{
    const char *path = target_value(&request->target, "feed");
    if (path == NULL)
        return true;
    struct request page = {.service = request->service, .actor = request->actor};
    char *text = mem_copy_string(path);
    bool valid = target_parse(&page.target, text, strlen(text), error);
    const struct route *route = valid ? dispatch_find_read(&page.target) : NULL;
    if (route == NULL || route->handle != get_page || page.target.parameter_count > 0 ||
        !feed_kind_is_cached((enum feed_kind)route->variant))
        valid = error_set(error, STATUS_INVALID,
                          "feed must be the path of the home feed, the public feed, a topic, a "
                          "group, a list or a post's quotes, such as /topics/c/posts");
    else
        valid = request_path_feed(&page, (enum feed_kind)route->variant, name, error) ||
                error_prefix(error, "feed: ");
    free(text);
    return valid;
}

static bool check_reader(const struct actor *actor, const struct stream_request *stream,
                         struct error *error)
{
    enum feed_kind kind = stream->feed.kind;
    if (stream->also != NULL && !actor_is_user(actor))
        return error_set(error, STATUS_INVALID, "also needs a user: a JWT, or ?user=ID");
    return actor_is_user(actor) || (!actor->is_app && kind != FEED_HOME && kind != FEED_LIST) ||
           error_set(error, STATUS_INVALID,
                     "user is missing: a server key needs ?user=ID here, or viewer=anonymous with "
                     "a feed that strangers can read");
}

static bool read_options(const struct request *request, struct stream_request *stream,
                         struct numbers *watched, struct error *error)
{
    struct post_ids posts;
    if (!request_exclusions(request, &stream->exclude, error) ||
        !request_flag(request, "repeats", &stream->keeps_repeats, error) ||
        !request_flag(request, "earlier", &stream->wants_earlier, error) ||
        !request_with(request, &stream->with, error) ||
        !request_post_ids(request, "watch", &posts, error))
        return false;
    for (size_t i = 0; i < posts.count; i++)
        numbers_insert(watched, posts.ids[i]);
    return !(stream->with & WITH_HIDDEN) ||
           error_set(error, STATUS_INVALID, "with: a stream has no hidden posts");
}

static bool read_looked_at(const struct request *request, struct numbers *numbers,
                           struct error *error)
{
    struct user users[PAGE_LIMIT_MAX];
    size_t count = 0;
    if (target_value(&request->target, "presence") != NULL &&
        !request_users(request, "presence", users, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        numbers_insert(numbers, users[i].number);
    return true;
}

/* How long the stream may stay open, or 0 for ever. */
static bool read_lifetime(const struct request *request, int64_t *ms, struct error *error)
{
    const char *text = target_value(&request->target, "seconds");
    int64_t seconds = 0;
    if (text != NULL &&
        (!id_parse(text, strlen(text), &seconds) || seconds < 1 || seconds > SECONDS_MAX))
        return error_set(error, STATUS_INVALID, "seconds must be a whole number from 1 to %d",
                         SECONDS_MAX);
    *ms = 1000 * seconds;
    int64_t valid_ms = MAX((int64_t)request->credential.valid_ms, 1);
    if (!request->credential.is_server_key && (*ms == 0 || valid_ms < *ms))
        *ms = valid_ms;
    return true;
}

bool get_stream(struct request *request, struct error *error)
{
    struct event_stream *events = mem_new(sizeof *events);
    events->requester = (struct requester){request->actor.user.number, has_left};
    struct numbers watched = {0};
    struct numbers looked_at = {0};
    int64_t lifetime_ms = 0;
    struct stream_request stream = {
        .watched = &watched,
        .requester = &events->requester,
        .user = request->actor.user,
        .by_user_token = !request->credential.is_server_key,
        .also = target_value(&request->target, "also"),
        .looked_at = &looked_at,
        .scopes = request->credential.scopes,
        .on_event = add_event,
        .has_fallen_silent = has_fallen_silent,
        .context = events,
    };
    if (read_position(request, &stream, error) && read_feed_name(request, &stream.feed, error) &&
        check_reader(&request->actor, &stream, error) &&
        read_options(request, &stream, &watched, error) &&
        read_looked_at(request, &looked_at, error) && read_lifetime(request, &lifetime_ms, error))
        events->subscription = stream_hub_subscribe(request->streams, &stream, on_batch, error);
    numbers_fini(&watched);
    numbers_fini(&looked_at);
    if (events->subscription == NULL) {
        if (error->status == STATUS_RATE_LIMITED)
            exchange_add_header(request->exchange, "retry-after", "15");
        free(events);
        return false;
    }
    events->loop = request->service->loop;
    events->exchange = request->exchange;
    if (lifetime_ms > 0)
        lio_timer_start(events->loop, &events->expiry, (uint64_t)lifetime_ms, on_expired, events);
    return true;
}
