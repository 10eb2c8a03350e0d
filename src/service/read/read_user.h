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

/* What a profile shows: only what a list would give, privacy and blocks aside. */
struct shown_counts {
    int64_t followers;
    int64_t following;
    int64_t posts;
    bool partial; /* a server was out of reach, so the first two may be too high */
};

/* `seen` has been loaded, and lives until `done`. It never fails. */
void count_for_profile(struct service *service, int64_t user, const struct user_lookup *seen,
                       struct shown_counts *counts, done_fn *done, void *context);

const struct error *no_such_user(void);
const struct error *no_such_group(void);
const struct error *no_such_list(void);
