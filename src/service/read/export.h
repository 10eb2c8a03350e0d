/* All that is held on one user, as the JSON Lines that `feedctl import records` reads. */
#pragma once

#include "service/context/service.h"

struct user_export;

struct user_export *export_new(struct service *service, const struct user *user);

/* Not while a part is being read. */
void export_free(struct user_export *op);

/* Adds the next lines to an empty `out`. It adds none only at the end, where `done` may run within
 * the call. */
void export_next(struct user_export *op, struct buf *out, done_fn *done, void *context);
