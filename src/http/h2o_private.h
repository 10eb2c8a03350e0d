/* What feedd needs of h2o beyond its interface. No other file of src/ touches its private parts. */
#pragma once

#include <h2o.h>

#include "http/frame_budget.h"

struct st_h2o_http2_conn_t;

/* The owner zeroes it, and keeps it until the socket has closed. */
struct socket_watch {
    struct frame_budget budget;
    h2o_accept_ctx_t *accepting;
    ssize_t (*parse)(struct st_h2o_http2_conn_t *connection, const uint8_t *bytes, size_t size,
                     const char **cause); /* h2o's own, for what comes next */
    bool has_preface;
    bool owes_table_size;
};

/* In place of h2o_accept(): serves the socket, and holds HTTP/2 to its budget. */
void serve_socket(h2o_accept_ctx_t *accepting, h2o_socket_t *socket, struct socket_watch *watch,
                  void (*on_closed)(void *watch));
struct socket_watch *watch_of_request(const h2o_req_t *request);

/* Whether an HTTP/1.1 request states its length more than once, which h2o lets pass. */
bool has_conflicting_lengths(const h2o_req_t *request);

/* In place of h2o_send(). */
void send_answer(h2o_req_t *request, h2o_iovec_t bytes, h2o_send_state_t state);

/*
 * After the final send_answer(), and not within a call from h2o. True if h2o has copied all of the
 * answer, so that it can be freed.
 */
bool copy_answer_now(h2o_req_t *request, size_t size);

typedef void held_request_fn(struct socket_watch *watch, size_t bytes);

/* Reports the memory of each request, also of one that has not yet arrived whole. */
void visit_held_requests(h2o_context_t *context, held_request_fn *visit);

/* Ends an HTTP/2 request whose answer waits for its client, and leaves the connection open. */
void reset_http2_request(h2o_req_t *request);

/* In place of h2o_context_dispose(), after a shutdown. */
void dispose_context(h2o_context_t *context);
