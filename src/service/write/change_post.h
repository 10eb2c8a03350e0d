/* Edits and deletions, which only a post's author and the app may make. */
#pragma once

#include "service/read/read_posts.h"

/* Takes over what `edit` owns. The caller ends with visible_post_fini(edited). */
void edit_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct post_edit *edit, struct visible_post *edited, done_fn *done, void *context);

/* A key must be the actor's own, or the actor the app. */
void delete_post(struct service *service, const struct actor *actor, const struct post_name *name,
                 done_fn *done, void *context);

/* With no check at all: for an erasure. */
void delete_stored_post(struct service *service, int64_t author, int64_t id, done_fn *done,
                        void *context);
