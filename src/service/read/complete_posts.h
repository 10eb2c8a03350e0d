/* Adds to a list of posts all that its `with` asks for. */
#pragma once

#include "service/read/filter_visible.h"

/*
 * `own` may be NULL. With all in the cache, `done` runs within the call. The first leaves the
 * profiles to the caller, for an answer that is made of several lists.
 */
void embed_in_posts(struct service *service, const struct viewer *viewer, struct own_state *own,
                    struct visible_posts *list, done_fn *done, void *context);
void complete_posts(struct service *service, const struct viewer *viewer, struct own_state *own,
                    struct visible_posts *list, done_fn *done, void *context);
