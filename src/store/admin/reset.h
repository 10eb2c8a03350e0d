/* What test and staging installations need. The caller holds the admin lock. */
#pragma once

#include "store/pg/store.h"

/* Deletes all that users have stored. The shard map and the live settings stay. */
bool reset_data(struct store *store, struct error *error);

/* Gives every server a new identity, so that no process of the original accepts them. It fails if
 * a server is known only by the address that the original stored, and so may be the original's. */
bool reset_identity(struct store *store, struct error *error);
