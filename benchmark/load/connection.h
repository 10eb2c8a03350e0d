/* A cleartext HTTP/2 connection to a port on loopback. If it breaks, the process ends. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* The sender keeps it, and its strings, until `done` is called. */
struct call {
    const char *path;
    const char *token; /* the whole value of Authorization */
    const char *body;  /* NULL for a GET */
    void (*done)(struct call *call);

    size_t body_sent;
    int status;        /* 0 if the stream was reset */
    struct buf answer; /* the sender's to free; another call on it reuses the memory */
};

/* `epoll` reports the connection when it is time to call connection_receive(). */
struct connection *connection_new(uint16_t port, int epoll);
void connection_free(struct connection *connection);

/* Whether one more call would have to wait for a stream. */
bool connection_is_full(const struct connection *connection);

/* Queues a request. Those beyond the server's limit on streams wait for their turn. */
void connection_send(struct connection *connection, struct call *call);

/* Writes as much as the socket takes. */
void connection_flush(struct connection *connection);

/* Reads what has come, and completes calls. */
void connection_receive(struct connection *connection);
