/*
 * One reader's live feed. A stream is a poller that feedd runs for its client, so it has the
 * guarantees of polling. The news only tell it when a poll is worth making.
 */
#pragma once

#include "service/read/page.h"
#include "store/log/tick.h"

enum stream_event_kind {
    EVENT_POST,
    EVENT_EDIT,
    EVENT_DELETE,
    EVENT_REFRESH,   /* some edits and deletions can no longer be told */
    EVENT_HEARTBEAT, /* only the position */
};

struct stream_event {
    enum stream_event_kind kind;
    int64_t position; /* a stream that resumes here misses nothing that comes after this event */
    int64_t post;
    const struct visible_post *shown; /* for a post or an edit */
};

struct stream_request {
    struct user user;
    bool by_user_token;
    unsigned exclude;
    bool resumes;
    int64_t position;
    void (*on_event)(void *context, const struct stream_event *event);
    void *context;
};

/* How far the news have been heard. */
struct stream_time {
    int64_t settled;
    int64_t horizon;
    int64_t now_us;
};

struct stream;

/* `time` must outlive the stream. */
struct stream *stream_new(struct service *service, const struct stream_request *request,
                          const struct stream_time *time);

/* Not during a step. */
void stream_free(struct stream *stream);

/* `summary` is NULL where news have been lost. */
void stream_hear(struct stream *stream, const struct change_summary *summary);
bool stream_has_work(const struct stream *stream);

/* Tells a batch of events, perhaps none. It fails only if the stream cannot go on. */
void stream_step(struct stream *stream, done_fn *done, void *context);
