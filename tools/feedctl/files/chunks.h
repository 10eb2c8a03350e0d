/* The bytes of files, which a backup has in its folder "files". */
#pragma once

#include "store/admin/snapshot.h"
#include "store/pg/store.h"

/* Keeps every server from collecting chunks until the sessions, which start as zero, are closed. */
bool chunks_hold_still(struct session sessions[SERVERS_MAX], const struct cluster *cluster,
                       struct error *error);

/* Copies those that the snapshots need. It counts in `*damaged` those that the store has lost. */
bool chunks_back_up(struct snapshots *snapshots, const struct store *store, const char *folder,
                    int64_t *damaged, struct error *error);

/* How many the backup has, whole or not. */
bool chunks_count(const char *folder, int64_t installation, int64_t *count, struct error *error);

/* Whether the backup has any that could not be restored, for lack of files.store. */
bool chunks_check_restorable(const struct settings *settings, const char *folder,
                             struct error *error);

/* From the backup of the installation `from`, into the store of `to`. It counts what it cannot
 * read. */
bool chunks_restore(const struct settings *settings, const char *folder, int64_t from, int64_t to,
                    int64_t *damaged, struct error *error);

/* For a copy that has just taken a new id, below which no other database has anything. */
bool chunks_claim_for_copy(struct store *store, struct error *error);
