/*
 * One kind of events on a client's stream. A source reads the present state and sends what is new,
 * as a client that polled would. The change log only tells it when to look, so a source has no way
 * of its own to miss something or to leak it.
 */
#pragma once

#include "feed/change_summary.h"
#include "service/context/service.h"

struct stream_event {
    const char *name; /* NULL for a heartbeat */
    const char *data; /* JSON, on one line */

    /* A stream that resumes here misses nothing later. The feed has one position, and one part
     * may have another. */
    bool has_position;
    int64_t position;
    bool is_of_part;
};

struct stream_request {
    struct user user;
    bool by_user_token;
    const char *also;              /* names of further sources, with commas between them, or NULL */
    const struct numbers *watched; /* the ids of posts, sorted */
    unsigned with;
    bool wants_earlier;
    const struct numbers *looked_at; /* users, sorted */
    unsigned scopes;
    struct feed_name feed;
    unsigned exclude;
    bool keeps_repeats;
    bool resumes;
    int64_t position;
    int64_t part_position;
    const struct requester *requester; /* for reads; the subscriber's must live until it cancels */
    void (*on_event)(void *context, const struct stream_event *event);
    bool (*has_fallen_silent)(void *context); /* the client, with no word to us */
    void (*wake)(void *context); /* a source calls it when it gains work between two rounds */
    void *context;
};

/* How far this thread has read the change ring. */
struct stream_time {
    int64_t settled;
    int64_t horizon; /* no change so far has a higher id */
    int64_t now_us;
    bool listeners_lag; /* as in the view */
};

struct event_source {
    const char *name;
    bool is_optional; /* a stream has it only with also=NAME, which may name several */

    /* Returns the state that the others get. `time` outlives that, but not the lists in
     * `request`. */
    void *(*open)(struct service *service, const struct stream_request *request,
                  const struct stream_time *time);

    /* Several times a second. `changes` is NULL where some have been lost. */
    void (*notice)(void *state, const struct change_summary *changes);
    bool (*has_work)(const void *state);

    /* Sends a batch of events, perhaps none, after the call. A failure ends the stream. */
    void (*work)(void *state, done_fn *done, void *context);

    /* Never during `work`. */
    void (*close)(void *state);

    unsigned scope; /* that a user's token needs for it, besides that for reading */
};

/* Sends an event that has no position, and empties `data`. */
void stream_send(const struct stream_request *request, const char *name, struct buf *data);

/* The same for the member that `with=profiles` adds to an answer, if there is one. */
void stream_send_profiles(const struct stream_request *request, struct buf *profiles);
