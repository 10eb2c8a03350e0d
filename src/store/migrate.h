/* Creates or upgrades the schema on every server. These calls wait for their answer. */
#pragma once

#include "store/store.h"

struct migrated_server {
    int64_t version_before; /* 0 if it had no tables */
    int64_t shards;
};

/* One migration runs at a time. The turn, once `*taken`, lasts until the store is freed. */
bool migrate_take_turn(struct store *store, bool *taken, struct error *error);

/*
 * `store` has no cluster set, and `servers` has room for each line of [servers]. `author` goes into
 * the history of the settings. After a failure, another call goes on where this one stopped.
 */
bool migrate_run(struct store *store, const struct settings *settings, const char *author,
                 struct migrated_server *servers, struct error *error);
