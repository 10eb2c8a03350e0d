/* What a user's own server knows of them. A result starts as zero, and stays so for a stranger. */
#pragma once

#include "base/numbers.h"
#include "store/store.h"

struct profile {
    char name[USER_NAME_MAX + 1];
    int64_t followers;
    int64_t following;
    int64_t posts;
};

void users_load_profile(struct store *store, int64_t user, struct profile *profile, done_fn *done,
                        void *context);

/* Whom a reader follows and has not muted. A block has ended the follow already. */
struct followees {
    char reader_name[USER_NAME_MAX + 1];
    struct numbers users;
};

void users_load_followees(struct store *store, int64_t reader, struct followees *followees,
                          done_fn *done, void *context);
