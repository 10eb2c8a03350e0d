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

void read_user(struct service *service, const struct actor *actor, const struct user *user,
               struct user_lookup *seen, done_fn *done, void *context);

/* Loads it for a user who is known only by number, and leaves the verdict to the caller. */
void look_at_user(struct service *service, const struct actor *actor, int64_t user,
                  struct user_lookup *seen, done_fn *done, void *context);

const struct error *no_such_user(void);

/* How `user` stands to each of `others`, of whom there is at least one. `join` is the caller's. */
void read_relations(struct service *service, const struct user *user, const struct user *others,
                    size_t count, struct relation *relations, struct join *join);
