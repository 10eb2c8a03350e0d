/*
 * What each server and the shard map say of one another, checked before anything is changed. The
 * store is left without a map: it knows a server by its place in the inventory, the home server
 * first.
 */
#pragma once

#include "store/pg/store.h"

struct inventory_server {
    /* What it says of itself. */
    int64_t version; /* 0 without tables */
    int64_t cluster; /* 0 until it has joined */
    int64_t node;
    /* What the home server says of it. */
    bool mapped;
    bool joined;
    int64_t mapped_node;
    int64_t shards;
};

struct inventory {
    struct store *store;
    int64_t cluster; /* 0 while there is none */
    int count;
    struct inventory_server servers[SERVERS_MAX];
    bool retired_nodes[SERVERS_MAX];
    int newcomer; /* its place, or -1 */
};

/*
 * Covers the lines of [servers] that are not retired, the servers that have been added since, and
 * `newcomer` unless that is NULL.
 */
bool inventory_take(struct inventory *inventory, struct store *store,
                    const struct server_setting *newcomer, struct error *error);
