#pragma once

#include "service/context/service.h"

/*
 * Makes a committed change of the user's own state show in their next read, on any process. Where
 * Redis fails, that takes a second. context/cached_state.h has the design.
 */
void announce_change(struct service *service, int64_t user, struct reader_change change,
                     done_fn *done, void *context);
