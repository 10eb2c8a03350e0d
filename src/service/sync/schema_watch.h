/*
 * Finds out whether a server fails because it has another version of the schema, and tells the
 * view. It lives on the ticker's thread, for as long as the store.
 */
#pragma once

#include "cache/view.h"
#include "store/pg/store.h"

struct watched_schema {
    struct schema_watch *watch;
    int node;
    bool asking;
    int64_t answer;
    int64_t other; /* the server's version if that is not this program's, else 0 */
};

struct schema_watch {
    struct store *store;
    struct view *view;
    struct watched_schema servers[SERVERS_MAX];
};

void schema_watch_init(struct schema_watch *watch, struct store *store, struct view *view);

/* After a failure. */
void schema_watch_ask(struct schema_watch *watch, int node);

/* After a tick that had the right version. */
void schema_watch_clear(struct schema_watch *watch, int node);
