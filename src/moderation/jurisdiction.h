/* Where a caller moderates: everywhere, or in the groups in which they have that role. */
#pragma once

#include "base/steps.h"
#include "moderation/store.h"
#include "service/context/service.h"
#include "store/data/roles.h"

/* The caller zeroes it, sets the actor, and ends with jurisdiction_fini(). */
struct jurisdiction {
    struct actor actor;
    struct user_roles roles;
};

/* The present step waits for it. A role is read anew each time, so that its end counts at once. */
void jurisdiction_load(struct store *store, struct jurisdiction *jurisdiction, struct steps *steps);
void jurisdiction_fini(struct jurisdiction *jurisdiction);

/* These give the refusal, or NULL. A group of 0 stands for what is in none. */
const struct error *jurisdiction_check_any(const struct jurisdiction *jurisdiction);
const struct error *jurisdiction_check_group(const struct jurisdiction *jurisdiction,
                                             int64_t group);

/* Nobody sees the reports about themselves. */
const struct error *jurisdiction_check_item(const struct jurisdiction *jurisdiction,
                                            const struct item *item);

const struct error *no_such_report(void);
