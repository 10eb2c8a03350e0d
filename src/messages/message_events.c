/*
 * GET /feed/stream?also=messages. A signal names a conversation, and the stream reads its changes
 * at once. The change log also starts a pass, which asks the inbox for all that has changed since
 * the position. That finds what a lost signal left out, and only a pass moves the position.
 */
#include "messages/message_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/mem.h"
#include "feed/scope.h"
#include "messages/show_message.h"
#include "messages/signals.h"
#include "messages/store_conversations.h"
#include "messages/store_users.h"

enum {
    BATCH_SIZE = 50,
    LIST_SIZE = 100,
    SIGNALLED_MAX = 64, /* further ones wait for a pass */
    RETRY_US = 500 * 1000,
    GROUP_GAP_US = 100 * 1000,
};

struct stream {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    struct signal_listener listener;
    int64_t position;
    struct map sent; /* a reading_place for each conversation that is not at the position */
    struct numbers signalled;
    struct numbers resting; /* busy groups, until one read is worth its cost */
    int64_t rest_ends_us;
    bool reads_signalled; /* it takes turns with a pass, so that neither keeps the other waiting */

    bool has_begun;
    int64_t due;       /* there may be changes up to here */
    int64_t passed_us; /* when the last pass began */
    bool is_passing;
    int64_t ceiling;     /* the position once the pass has ended */
    int64_t unlisted;    /* the first conversation that it has not listed, or -1 */
    struct numbers owed; /* conversation, version ... */
    int64_t retry_us;

    /* Of the batch under way. */
    int64_t conversation;
    struct conversation_changes changes;
    done_fn *done;
    void *context;
};

static void add_signalled(struct stream *stream, int64_t conversation)
{
    struct numbers *signalled = &stream->signalled;
    bool is_new = signalled->count < SIGNALLED_MAX;
    for (size_t i = 0; is_new && i < signalled->count; i++)
        is_new = signalled->items[i] != conversation;
    if (is_new)
        numbers_add(signalled, conversation);
}

/* Members rest for different times, so that they do not all read at once. */
static void begin_rest(struct stream *stream, int64_t now_us)
{
    stream->rest_ends_us =
        now_us + GROUP_GAP_US + (stream->request.user.number & INT64_MAX) % GROUP_GAP_US;
}

static void hear(void *context, const struct signal *signal)
{
    struct stream *stream = context;
    if (signal->kind != SIGNAL_CHANGED)
        return;
    if (!is_pair(signal->subject)) {
        int64_t now_us = clock_steady_us();
        if (now_us < stream->rest_ends_us && stream->resting.count < SIGNALLED_MAX) {
            numbers_insert(&stream->resting, signal->subject);
            return;
        }
        begin_rest(stream, now_us);
    }
    add_signalled(stream, signal->subject);
    stream->request.wake(stream->request.context);
}

static void send_position(const struct stream *stream)
{
    struct stream_event event = {
        .has_position = true, .position = stream->position, .is_of_part = true};
    stream->request.on_event(stream->request.context, &event);
}

static void *open_stream(struct service *service, const struct stream_request *request,
                         const struct stream_time *time)
{
    struct stream *stream = mem_new(sizeof *stream);
    *stream = (struct stream){service,
                              *request,
                              time,
                              {request->user.number, hear, .context = stream},
                              .position = request->resumes ? request->part_position : time->settled,
                              .due = time->horizon};
    signals_listen(service, &stream->listener);
    send_position(stream); /* so that even the feed's first event has it */
    return stream;
}

/* Forgets those that the position has passed, or else all. */
static void drop_sent(struct stream *stream, int64_t through)
{
    struct map kept = {0};
    for (size_t i = 0; i < stream->sent.slot_count; i++) {
        struct map_slot slot = stream->sent.slots[i];
        const struct reading_place *place = slot.value;
        if (place != NULL && (place->known > through || (place->begun != 0 && through < INT64_MAX)))
            map_set(&kept, slot.key, slot.value);
        else
            free(slot.value);
    }
    map_fini(&stream->sent);
    stream->sent = kept;
}

static void close_stream(void *state)
{
    struct stream *stream = state;
    signals_unlisten(stream->service, &stream->listener);
    drop_sent(stream, INT64_MAX);
    numbers_fini(&stream->signalled);
    numbers_fini(&stream->resting);
    numbers_fini(&stream->owed);
    free(stream);
}

static void notice(void *state, const struct change_summary *changes)
{
    struct stream *stream = state;
    if (stream->resting.count > 0 && stream->time->now_us >= stream->rest_ends_us) {
        while (stream->resting.count > 0)
            add_signalled(stream, stream->resting.items[--stream->resting.count]);
        begin_rest(stream, stream->time->now_us);
    }
    if (changes == NULL ||
        change_summary_has(changes, CHANGE_MESSAGES, stream->request.user.number)) {
        stream->passed_us =
            stream->position >= stream->due ? stream->time->now_us : stream->passed_us;
        stream->due = stream->time->horizon;
    }
}

/* A change is in the log before it is in the inbox, so a pass waits for it, but not for long. */
static bool pass_is_due(const struct stream *stream)
{
    const struct stream_time *time = stream->time;
    return !stream->has_begun ||
           (stream->position < stream->due &&
            (time->settled >= stream->due || time->now_us - stream->passed_us >= RETRY_US));
}

static bool has_work(const void *state)
{
    const struct stream *stream = state;
    return stream->time->now_us >= stream->retry_us &&
           (stream->signalled.count > 0 || stream->is_passing || pass_is_due(stream));
}

static struct reading_place sent_of(const struct stream *stream, int64_t conversation)
{
    const struct reading_place *place = map_get(&stream->sent, conversation);
    return place != NULL ? *place : (struct reading_place){stream->position, 0};
}

static void end_pass_if_whole(struct stream *stream)
{
    struct numbers *owed = &stream->owed;
    while (owed->count > 0 &&
           sent_of(stream, owed->items[owed->count - 2]).known >= owed->items[owed->count - 1])
        owed->count -= 2;
    if (!stream->is_passing || owed->count > 0 || stream->unlisted >= 0)
        return;
    stream->is_passing = false;
    stream->position = MAX(stream->position, stream->ceiling);
    drop_sent(stream, stream->position);
    numbers_fini(owed);
    send_position(stream);
}

/* It stays open during an outage, and catches up afterwards. */
static void end_batch(void *context, const struct error *error)
{
    struct stream *stream = context;
    if (error != NULL)
        stream->retry_us = stream->time->now_us + RETRY_US;
    end_pass_if_whole(stream);
    stream->done(stream->context, NULL);
}

static void send_message(struct message_sink *sink, const struct message *message)
{
    struct stream *stream = CONTAINER_OF(sink, struct stream, changes.sink);
    struct buf json = {0};
    show_message(stream->service->process, message, stream->request.user.number, &json);
    stream_send(&stream->request, "message", &json);
}

static void on_changes(void *context, const struct error *error)
{
    struct stream *stream = context;
    struct conversation_changes *changes = &stream->changes;
    struct numbers *owed = &stream->owed;
    struct buf json = {0};
    for (char *rest = changes->receipts; rest != NULL;) {
        buf_add_string(&json, strsep(&rest, "\n"));
        stream_send(&stream->request, "receipt", &json);
    }
    free(changes->receipts);
    if (changes->is_described) {
        buf_printf(&json, "{\"id\":\"%" PRId64 "\"}", stream->conversation);
        stream_send(&stream->request, "conversation", &json);
    }
    if (error == NULL) {
        free(map_get(&stream->sent, stream->conversation));
        map_set(&stream->sent, stream->conversation,
                mem_copy(&changes->reached, sizeof changes->reached));
    }
    if (!changes->is_whole)
        add_signalled(stream, stream->conversation);
    else if (error == NULL && !stream->reads_signalled && owed->count > 0)
        owed->count -= 2; /* even if a restore has left the inbox ahead of the conversation */
    end_batch(stream, error);
}

static void on_listed(void *context, const struct error *error)
{
    struct stream *stream = context;
    const struct numbers *owed = &stream->owed;
    if (error == NULL)
        stream->unlisted = owed->count / 2 == LIST_SIZE ? owed->items[owed->count - 2] + 1 : -1;
    end_batch(stream, error);
}

static void work(void *state, done_fn *done, void *context)
{
    struct stream *stream = state;
    struct store *store = stream->service->store;
    int64_t user = stream->request.user.number;
    stream->done = done;
    stream->context = context;
    if (!stream->is_passing && pass_is_due(stream)) {
        stream->has_begun = stream->is_passing = true;
        stream->ceiling = stream->time->settled;
        stream->passed_us = stream->time->now_us;
        stream->unlisted = 0;
    }
    stream->reads_signalled =
        stream->signalled.count > 0 && !(stream->reads_signalled && stream->is_passing);
    if (!stream->reads_signalled && stream->owed.count == 0) {
        inbox_list_changed(store, user, stream->position, stream->unlisted, LIST_SIZE,
                           &stream->owed, on_listed, stream);
        return;
    }
    stream->conversation = stream->reads_signalled ? stream->signalled.items[0]
                                                   : stream->owed.items[stream->owed.count - 2];
    if (stream->reads_signalled)
        numbers_drop_first(&stream->signalled, 1);
    stream->changes.sink.take = send_message;
    conversation_changes_load(store, stream->conversation, user,
                              sent_of(stream, stream->conversation), BATCH_SIZE, &stream->changes,
                              on_changes, stream);
}

const struct event_source message_source = {"messages", true, open_stream,  notice,
                                            has_work,   work, close_stream, SCOPE_MESSAGE};
