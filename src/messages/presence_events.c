/*
 * A stream follows the users whom its client looks at. If it names none, it follows those of its
 * user's partners who come online. A signal tells of an arrival. For one who is online, the stream
 * looks again when their time would run out.
 */
#include "messages/presence_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/fields.h"
#include "feed/merge.h"
#include "feed/scope.h"
#include "messages/presence.h"
#include "messages/signals.h"

static void notice_nothing(void *state, const struct change_summary *changes)
{
    (void)state;
    (void)changes;
}

/* Signs of life. ------------------------------------------------------------------------------- */

struct life {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    int64_t next_us;
};

static void *open_life(struct service *service, const struct stream_request *request,
                       const struct stream_time *time)
{
    struct life life = {service, *request, time, request->user.number != 0 ? 0 : INT64_MAX};
    return mem_copy(&life, sizeof life);
}

static bool sign_is_due(const void *state)
{
    const struct life *life = state;
    return life->time->now_us >= life->next_us;
}

static void give_sign(void *state, done_fn *done, void *context)
{
    struct life *life = state;
    life->next_us =
        life->time->now_us + life->service->process->settings->messages.presence_ms * 1000 / 3;
    if (!life->request.has_fallen_silent(life->request.context))
        presence_refresh(life->service, life->request.user.number);
    done(context, NULL);
}

const struct event_source life_source = {"life",      false,     open_life,    notice_nothing,
                                         sign_is_due, give_sign, .close = free};

/* Others' presence and typing. ----------------------------------------------------------------- */

enum {
    FOLLOWED_MAX = PAGE_LIMIT_MAX,
    TYPING_MAX = 32,
    RETRY_US = 2000 * 1000,
};

struct followed {
    struct followed *next;
    struct presence presence;
    struct signal_listener listener; /* if the client has named them */
    int64_t due_us;
    bool is_loading;
    bool was_told;
    bool was_online;
};

struct stream {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    struct signal_listener listener;
    bool has_named;
    struct followed *followed;
    size_t followed_count;
    int64_t due_us;    /* the earliest of theirs */
    struct buf typing; /* signals */
    done_fn *done;
    void *context;
};

static struct followed *follow(struct stream *stream, int64_t user)
{
    struct followed *each = mem_new(sizeof *each);
    *each = (struct followed){stream->followed, .presence.user = user};
    stream->followed_count++;
    return stream->followed = each;
}

static void hear(void *context, const struct signal *signal)
{
    struct stream *stream = context;
    if (signal->kind == SIGNAL_TYPING && stream->typing.size < TYPING_MAX * sizeof *signal)
        buf_add(&stream->typing, signal, sizeof *signal);
    if (signal->kind == SIGNAL_ONLINE) {
        struct followed *each = stream->followed;
        while (each != NULL && each->presence.user != signal->subject)
            each = each->next;
        if (each == NULL && !stream->has_named && stream->followed_count < FOLLOWED_MAX)
            each = follow(stream, signal->subject);
        if (each != NULL)
            each->due_us = stream->due_us = 0;
    }
    if (signal->kind != SIGNAL_CHANGED)
        stream->request.wake(stream->request.context);
}

static void *open_stream(struct service *service, const struct stream_request *request,
                         const struct stream_time *time)
{
    const struct numbers *named = request->looked_at;
    struct stream *stream = mem_new(sizeof *stream);
    *stream = (struct stream){service,
                              *request,
                              time,
                              {request->user.number, hear, .context = stream},
                              named->count > 0,
                              .due_us = named->count > 0 ? 0 : INT64_MAX};
    signals_listen(service, &stream->listener);
    for (size_t i = 0; i < named->count; i++) {
        struct followed *each = follow(stream, named->items[i]);
        each->listener =
            (struct signal_listener){key_of_onlookers(named->items[i]), hear, .context = stream};
        signals_listen(service, &each->listener);
    }
    return stream;
}

static void close_stream(void *state)
{
    struct stream *stream = state;
    signals_unlisten(stream->service, &stream->listener);
    for (struct followed *each = stream->followed, *next; each != NULL; each = next) {
        next = each->next;
        if (stream->has_named)
            signals_unlisten(stream->service, &each->listener);
        free(each);
    }
    buf_fini(&stream->typing);
    free(stream);
}

static bool has_work(const void *state)
{
    const struct stream *stream = state;
    return stream->typing.size > 0 || stream->time->now_us >= stream->due_us;
}

static void send_typing(struct stream *stream)
{
    const struct signal *signals = (void *)stream->typing.data;
    for (size_t i = 0; i < stream->typing.size / sizeof *signals; i++) {
        struct buf json = {0};
        buf_printf(&json, "{\"conversation\":\"%" PRId64 "\",\"user\":", signals[i].subject);
        text_render(signals[i].name, &json);
        if (signals[i].until_ms != 0)
            buf_printf(&json, ",\"typing\":true,\"until\":\"%s\"}",
                       timestamp_format(signals[i].until_ms).text);
        else
            buf_add_string(&json, ",\"typing\":false}");
        stream_send(&stream->request, "typing", &json);
    }
    buf_fini(&stream->typing);
}

/* One who may no longer be known goes offline, with no time. */
static void send_presence(struct stream *stream, struct followed *each)
{
    int64_t left_ms = presence_lasts_until(stream->service, &each->presence) -
                      process_time_ms(stream->service->process);
    bool is_online = left_ms > 0;
    if (each->was_told ? is_online != each->was_online : each->presence.is_known) {
        struct buf json = {0};
        presence_render(stream->service, &each->presence, &json);
        stream_send(&stream->request, "presence", &json);
        each->was_told = true;
        each->was_online = is_online;
    }
    if (is_online)
        each->due_us = MIN(each->due_us, stream->time->now_us + 1000 * left_ms);
}

static void on_loaded(void *context, const struct error *error)
{
    struct stream *stream = context;
    stream->due_us = INT64_MAX;
    for (struct followed *each = stream->followed; each != NULL; each = each->next) {
        if (each->is_loading && error != NULL)
            each->due_us = stream->time->now_us + RETRY_US;
        else if (each->is_loading)
            send_presence(stream, each);
        each->is_loading = false;
        stream->due_us = MIN(stream->due_us, each->due_us);
    }
    stream->done(stream->context, NULL);
}

static void work(void *state, done_fn *done, void *context)
{
    struct stream *stream = state;
    stream->done = done;
    stream->context = context;
    send_typing(stream);
    struct join *join = join_add(join_new(on_loaded, stream));
    for (struct followed *each = stream->followed; each != NULL; each = each->next) {
        if (stream->time->now_us < each->due_us)
            continue;
        each->is_loading = true;
        each->due_us = INT64_MAX;
        presence_load(stream->service, stream->request.user.number, &each->presence, join_done,
                      join_add(join));
    }
    join_done(join, NULL);
}

const struct event_source presence_source = {"messages", true, open_stream,  notice_nothing,
                                             has_work,   work, close_stream, SCOPE_MESSAGE};
