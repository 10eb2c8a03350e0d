/* How a write to a user's own rows can end. */
#pragma once

#include <loopio/pg_values.h>
#include <stddef.h>

#include "feed/user.h"

enum write_outcome {
    WRITE_COMMITTED = 1,
    WRITE_BLOCKED = 2,
    WRITE_OVER_LIMIT = 3,
    WRITE_COLLISION = 4,
    WRITE_ERASED = 5,
    WRITE_PRIVATE = 6,
    WRITE_NEEDLESS = 7, /* it was set before, and stays as it was */
    WRITE_TOO_MANY_LISTS = 8,
    WRITE_BANNED = 9,
    WRITE_UNASKED = 10, /* the user has not asked to join */
};

/* A store_read_fn. */
static inline void outcome_read(struct lio_pg_row *row, void *outcome)
{
    *(enum write_outcome *)outcome = (enum write_outcome)lio_pg_next_int(row);
}

/* The refusals that any write by `actor` can meet, in `error`. NULL for another outcome. */
static inline const struct error *outcome_refusal(enum write_outcome outcome,
                                                  const struct user *actor, struct error *error)
{
    if (outcome == WRITE_COLLISION)
        return user_collision(error, actor->name);
    return outcome == WRITE_ERASED ? user_erased(error, actor->name) : NULL;
}
