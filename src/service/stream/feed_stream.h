/* The state of a stream's feed, and what all kinds of its batches share. See feed_events.c. */
#pragma once

#include "feed/send_order.h"
#include "service/read/page.h"
#include "service/stream/event_source.h"
#include "service/stream/revisions.h"
#include "store/data/feed_index.h"

enum {
    STREAM_BATCH_SIZE = BUILD_DEPTH,
    STREAM_RETRY_US = 500 * 1000,
};

struct feed_stream {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    struct reading reading; /* as of the last batch; zero until it has opened */
    bool is_gone;           /* the reader may no longer read the feed, and has been told */

    int64_t position;
    int64_t due;             /* there may be posts up to here */
    bool woken;              /* by a change that came after the last poll began */
    int64_t ceiling;         /* the position once all that the poll finds is sent */
    int64_t listed;          /* slices have come this far; ID_MAX if none is due */
    int64_t released_before; /* those below this are still to be listed; 0 if none are */
    struct numbers sent;
    struct send_order backlog;
    struct given_posts given;
    struct revisions revisions;

    int64_t sent_position;
    int64_t sent_us;
    int64_t polled_us;
    int64_t retry_us;
};

struct stream_batch {
    struct feed_stream *stream;
    struct page page;
    int pages;
    size_t picked;
    struct window slice_window;
    struct id_list slice;
    struct replay replay;
    struct change_summary dependents;
    struct profile *lost_authors;
    done_fn *done;
    void *context;
};

/* Says that there may be new posts. */
void feed_stream_wake(struct feed_stream *stream);
bool feed_stream_heartbeat_is_due(const struct feed_stream *stream);

/* Takes over `data`. */
void feed_stream_send(struct feed_stream *stream, const char *name, json_t *data);

struct stream_batch *batch_new(struct feed_stream *stream, done_fn *done, void *context);
void batch_read_page(struct stream_batch *batch, done_fn *on_page);

/*
 * Ends the batch unless the page is whole, and the reader's relations are as they were. What a
 * change of those takes away must be sent first, and a new followee's posts may have gone
 * unnoticed.
 */
bool batch_accept_page(struct stream_batch *batch, const struct error *error);

/* One of the page's posts. */
void batch_send_post(struct stream_batch *batch, const char *name, size_t index);

/* Frees it. */
void batch_end(struct stream_batch *batch, const struct error *error);
