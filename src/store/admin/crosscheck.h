/* Finds rows whose other half, on whichever server, is missing or different. For tools. */
#pragma once

#include "store/pg/store.h"

enum crosscheck {
    CHECK_INDEX,     /* author and id in the author index, whose body is missing or deleted */
    CHECK_BODIES,    /* author and id of a body that is not in the author index */
    CHECK_RELATIONS, /* two users whose rows do not mirror each other */
    CROSSCHECKS,
};

struct mismatch {
    int64_t first;
    int64_t second;
    bool missing; /* the other half has no row at all */
};

/* Takes some mismatches at a time. */
typedef bool mismatches_fn(void *context, const struct mismatch *mismatches, size_t count,
                           struct error *error);

/* Goes through one shard. A write that is under way can show as a mismatch. */
bool crosscheck_shard(struct store *store, enum crosscheck check, int shard, mismatches_fn *found,
                      void *context, struct error *error);
