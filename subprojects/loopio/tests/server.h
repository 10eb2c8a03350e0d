/* A real server for one test program: a child process, a temporary folder and a loopback port. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct server {
    char folder[32];
    int port;
    int reservation;  /* keeps the port from others while the server is down */
    const char *user; /* who runs it if we are root; may be NULL */
    pid_t pid;        /* 0 while it is down */
};

void server_init(struct server *server, const char *user);

/* Stops the server and removes its folder. */
void server_fini(struct server *server);

/* Each runs a shell command in the folder, with $PORT set. The first waits for it to succeed. */
void server_run(struct server *server, const char *command);
void server_start(struct server *server, const char *command);

/* Ends the server with `signal`, frozen or not, and waits until it is gone. */
void server_stop(struct server *server, int signal);

/* Returns once it has stopped running. */
void server_freeze(struct server *server);
void server_thaw(struct server *server);
