/* What an actor may see of one user. A user whom they may not see is not found. */
#pragma once

#include "base/join.h"
#include "feed/visibility.h"
#include "service/context/service.h"
#include "store/data/users.h"

/* It starts as zero. */
struct user_lookup {
    struct profile profile;
    struct access access;
};

/* For a `user` without a name, it only loads, and leaves the verdict to the caller. */
void read_user(struct service *service, const struct actor *actor, const struct user *user,
               struct user_lookup *seen, done_fn *done, void *context);

const struct error *no_such_user(void);
