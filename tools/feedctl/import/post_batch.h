/* Writes a batch of imported posts. */
#pragma once

#include "base/join.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/import/line_fields.h"
#include "store/admin/import.h"

/* Sets each post's state and id. */
bool post_batch_write(struct ctl *ctl, struct import_posts *batch, struct error *error);

/* Starts looking for the id of a post that is named by its key. It stays 0 if there is none. */
void post_ref_resolve(struct ctl *ctl, const struct post_ref *ref, int64_t *id, struct join *join);
