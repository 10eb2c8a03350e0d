/* The chunks that a server's users have, for a backup and for a check. */
#pragma once

#include "files/file.h"
#include "store/admin/session.h"

struct owned_chunk {
    struct chunk chunk;
    const char *owner; /* the id of one user who has it, or NULL */
};

typedef bool chunk_visitor(void *context, const struct owned_chunk *chunk, struct error *error);

/* In the session's transaction, which must have begun. Each comes once. */
bool inventory_walk(struct session *session, chunk_visitor *visit, void *context,
                    struct error *error);

/* Begins a transaction, until whose end the server's users let go of no bytes. */
bool inventory_stop_collector(struct session *session, struct error *error);

/* Whether some user holds that chunk, which is on the session's server. */
bool inventory_is_held(struct session *session, const struct chunk *chunk, bool *is_held,
                       struct error *error);
