/* The connections that one thread holds on one port, and the bounds on what their clients take. */
#pragma once

#include <loopio/loop.h>

struct st_h2o_accept_ctx_t;
struct st_h2o_req_t;
struct st_h2o_socket_t;

struct connection_limits {
    size_t count;
    size_t bytes;       /* of requests and unread answers */
    int64_t timeout_ms; /* for a client to finish a request or read an answer */
};

struct connections;

struct connections *connections_new(struct lio_loop *loop, struct st_h2o_accept_ctx_t *accepting,
                                    struct connection_limits limits);

/* Only once every connection has closed. */
void connections_free(struct connections *all);
bool connections_are_closed(const struct connections *all);

/* Whether one more would fit, if need be in the place of a quiet one. */
bool connections_have_room(const struct connections *all);

/* Takes over the socket, and serves it. */
void connections_add(struct connections *all, struct st_h2o_socket_t *socket);

/* Closes the one that has been quiet for longest. False if all are in use. */
bool connections_close_quietest(struct connections *all);

/* Calls shutdown() on each. h2o has no call that closes a connection, but closes one that ends. */
void connections_shut(const struct connections *all, int how);

/* A connection outlives its requests. Each request is reported when it begins and when h2o is done
 * with it, and between the two if it is answered. */
struct connection;

struct connection *connection_begin_request(const struct st_h2o_req_t *request);

/* False if the connection has been cut, and so will send nothing. */
bool connection_answer(struct connection *connection, size_t bytes);
void connection_end_request(struct connection *connection, bool answered, size_t bytes);

/* Asks the kernel, since h2o does not read from an HTTP/1.1 client while it owes an answer. */
bool connection_has_hung_up(const struct connection *connection);

/* For an answer that goes out in pieces, whose request counts as unanswered throughout. */
void connection_hold(struct connection *connection, size_t bytes);
void connection_release(struct connection *connection, size_t bytes);
void connection_cut_for_time(struct connection *connection);

/* Whether the kernel keeps sending the same bytes again, as it does to a phone that is gone. */
bool connection_is_unanswered(const struct connection *connection);
