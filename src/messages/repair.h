#pragma once

#include "store/pg/store.h"

/* Writes inboxes anew from a server's conversations, whose new versions win over all that they
 * hold. */
void repair_inboxes(struct store *store, int node, done_fn *done, void *context);
