/* Creates or upgrades the schema on every server. These calls wait for their answer. */
#pragma once

#include "store/pg/store.h"

enum {
    WEIGHT_UNCHANGED = -1,
};

struct migrated_server {
    int64_t version_before; /* 0 if it had no tables */
    int64_t shards;
};

/* One migration or change of the map runs at a time. The turn, once `*taken`, lasts until the store
 * is freed. */
bool admin_try_lock(struct store *store, bool *taken, struct error *error);

/*
 * These two leave the store without a map, and with every server in its cluster. After a failure,
 * another call goes on where this one stopped.
 *
 * `servers` gets an entry for each of those. `author` goes into the history of the settings.
 */
bool migrate_run(struct store *store, const char *author, struct migrated_server *servers,
                 struct error *error);

/* Adds a server with no shards, or changes the connection string of one. */
bool migrate_add_server(struct store *store, const struct server_setting *newcomer, int64_t weight,
                        struct error *error);
