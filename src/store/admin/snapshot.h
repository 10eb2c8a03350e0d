/* Snapshots of all servers at one moment, which other connections can take up by name. */
#pragma once

#include "store/admin/session.h"

/* By node. Zero is a closed one. */
struct snapshots {
    struct session holders[SERVERS_MAX];
    char names[SERVERS_MAX][64];
};

/* It pauses all writes briefly. The caller holds the admin lock, and closes them even on failure.
 */
bool snapshots_take(struct snapshots *snapshots, const struct cluster *cluster,
                    struct error *error);
void snapshots_close(struct snapshots *snapshots);
