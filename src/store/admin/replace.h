/*
 * Makes room for a restore on one server. What is there is set aside under another name, and
 * dropped only once the restore is complete. So a failure loses nothing, and nor does a second try.
 */
#pragma once

#include "store/admin/restrictions.h"

/* Who has the schema now. All is zero if nobody has. */
struct occupant {
    bool exists;
    int64_t cluster_id;
    bool has_users;
    bool is_running; /* these two are known to the home server alone */
    bool is_moving;
    char unlisted[64]; /* a server of its shard map that [servers] does not name */
};

bool replace_inspect(struct session *session, const struct settings *settings,
                     struct occupant *occupant, struct error *error);
bool replace_set_aside(struct session *session, struct error *error);

/* Drops what was restored, and takes back what was last set aside if `existed`. */
bool replace_undo(struct session *session, bool existed, struct error *error);

/* Adds those of all that this restore, or an interrupted one, has set aside of the installation. */
bool replace_read_restrictions(struct session *session, int64_t cluster_id,
                               struct restrictions *list, struct error *error);

/* Has the restored shard map, if it stores this server's address, store the present one. */
bool replace_address(struct session *home, const struct cluster_server *server,
                     struct error *error);

/* Readies the restored tables, which must have this program's version. */
bool replace_settle(struct session *session, struct error *error);
bool replace_drop_aside(struct session *session, struct error *error);
