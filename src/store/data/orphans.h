/* Keeps plain reposts out of their authors' counts while nobody may see the original. The design is
 * in schema/routines/orphans.sql. */
#pragma once

#include "store/pg/store.h"

/* Checks the reposts of some of the originals that are queued on a server. `*more` says whether it
 * has left work behind, there or on another server. */
void orphans_check(struct store *store, int node, bool *more, done_fn *done, void *context);
