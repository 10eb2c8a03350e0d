/* What feedd needs of h2o beyond its interface. */
#pragma once

#include <h2o.h>

typedef void held_request_fn(h2o_socket_t *socket, size_t bytes);

/* Reports the memory of each request, also of one that has not yet arrived whole. */
void visit_held_requests(h2o_context_t *context, held_request_fn *visit);

/* h2o prints a line for each HTTP/2 frame of a type it does not know, which any client may send. */
void hide_skipped_frames(void);

/* Ends an HTTP/2 request whose answer waits for its client, and leaves the connection open. */
void reset_http2_request(h2o_req_t *request);
