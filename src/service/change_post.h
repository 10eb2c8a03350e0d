/* Edits and deletions, which only a post's author and the app may make. */
#pragma once

#include "service/read_posts.h"

/* Takes over `changes`. `post` is the edited post, for the caller to release. */
void edit_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct content *changes, struct rendered_post **post, done_fn *done, void *context);

/* A key must be the actor's own, or the actor the app. */
void delete_post(struct service *service, const struct actor *actor, const struct post_name *name,
                 done_fn *done, void *context);
