/* Creates or upgrades the schema on every server. These calls wait for their answer. */
#pragma once

#include "store/admin/upgrade.h"

enum {
    WEIGHT_UNCHANGED = -1,
};

struct migrated_server {
    char name[64];
    int64_t version_before; /* 0 if it had no tables */
    int64_t shards;
    struct task_list tasks;
};

/* What there is to do. The home server is first. */
struct migrate_plan {
    struct migrated_server servers[SERVERS_MAX];
    int count;
    bool interrupted_move;
};

/* One migration or change of the map runs at a time. The turn, once `*taken`, lasts until the store
 * is freed. */
bool admin_try_lock(struct store *store, bool *taken, struct error *error);

/*
 * These three leave the store without a map, and with every server in its cluster. After a failure,
 * another call goes on where this one stopped. The first changes nothing, and needs no lock.
 */
bool migrate_read_plan(struct store *store, struct migrate_plan *plan, struct error *error);

/* Gives every server this program's version. `author` goes into the history of the settings. */
bool migrate_run(struct store *store, const char *author, progress_fn *progress,
                 struct migrate_plan *plan, struct error *error);

/* Adds a server with no shards, or changes the connection string of one. */
bool migrate_add_server(struct store *store, const struct server_setting *newcomer, int64_t weight,
                        progress_fn *progress, struct error *error);

/* Does the long work that migrate_run() has left. The store must have the map. */
bool migrate_finish(struct store *store, progress_fn *progress, struct error *error);
