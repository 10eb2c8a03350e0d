/* An answer that goes out in pieces, at the client's pace. */
#pragma once

#include "http/exchange.h"

struct streaming_response;

/*
 * Takes over the exchange. `on_ready` runs once the client has taken a piece, and when it has left.
 * It is dropped if it takes no piece within api.client_timeout.
 */
struct streaming_response *streaming_response_start(struct exchange *exchange,
                                                    const char *content_type, lio_fn *on_ready,
                                                    void *context);

/* The same for one that may have another status than 200, a known size, and be cached. */
struct streaming_response *streaming_response_start_with(struct exchange *exchange,
                                                         const struct answer_head *head,
                                                         lio_fn *on_ready, void *context);

bool streaming_response_has_client(const struct streaming_response *response);

/* As exchange_is_abandoned(). */
bool streaming_response_is_abandoned(const struct streaming_response *response);

/* Whether the network has stopped acknowledging what is sent. */
bool streaming_response_is_unanswered(const struct streaming_response *response);

/* Takes over a piece that is not empty. The next may follow after `on_ready`. */
void streaming_response_send(struct streaming_response *response, struct buf *piece);

/* At any time, and frees it. An answer that is not `whole` ends in a way that clients see as a
 * fault. */
void streaming_response_end(struct streaming_response *response, bool whole);
