/*
 * What follows a commit, short of fan-out. The request that committed runs these steps before it
 * answers, and the relay runs them again if the outbox row is left behind. Each can be repeated,
 * in any order with the steps of other commits.
 */
#pragma once

#include "base/join.h"
#include "service/context/service.h"
#include "store/log/outbox.h"

/* The caller sets `entry`, keeps the whole alive until `done`, and frees the entry's content. */
struct later_steps {
    struct outbox_entry entry;
    bool only_redis_left; /* after a failure: PostgreSQL has all that it should */

    struct service *service;
    struct relation_side other_side;
    struct relation_side own_side;
    struct join drops;
    done_fn *done;
    void *context;
};

void later_steps_run(struct service *service, struct later_steps *steps, done_fn *done,
                     void *context);
