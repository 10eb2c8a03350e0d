/* An HTTP port: HTTP/2 and HTTP/1.1 on one socket, served by one or more threads. */
#pragma once

#include "http/dispatch.h"

/* Once, before any thread starts. */
void http_init(const struct settings *settings);

/* What the threads of a port share. */
struct http_port;

/* Binds the port at once, so that a mistake shows before any thread starts. NULL on failure. */
struct http_port *http_port_new(enum port kind, struct process *process, size_t threads,
                                struct error *error);
void http_port_free(struct http_port *port);

/* One thread's part. `thread` counts from 0, and each is used once. */
struct http_server;

struct http_server *http_server_start(struct http_port *port, size_t thread,
                                      struct service *service);

/* Turns the loop until every accepted request is answered and every connection closed. */
void http_server_stop(struct http_server *server);
