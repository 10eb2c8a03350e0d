/* One thread's streams: it passes the changes on to their sources, and schedules their work. */
#pragma once

#include "service/stream/event_source.h"

struct stream_hub;
struct subscription;

struct stream_hub *stream_hub_new(struct service *service, int64_t capacity);

/* Ends every stream, and refuses new ones. */
void stream_hub_close(struct stream_hub *hub);

/* After that. It turns the loop until the batches under way have ended. */
void stream_hub_free(struct stream_hub *hub);

/*
 * NULL if it is refused. `on_batch` runs, with the request's context, after a batch of events. With
 * an error it can run at any time, and the subscriber must then cancel.
 */
struct subscription *stream_hub_subscribe(struct stream_hub *hub,
                                          const struct stream_request *request, done_fn *on_batch,
                                          struct error *error);

/* Each batch but the first comes only after this, so a slow client makes no work. */
void subscription_ask_for_more(struct subscription *subscription);

/* No callback runs after this. */
void subscription_cancel(struct subscription *subscription);
