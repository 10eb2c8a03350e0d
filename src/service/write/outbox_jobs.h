/*
 * What follows a commit, short of fan-out. The commit adds a row to the outbox, and the row's kind
 * names a job. The request runs that job before it answers, and the relay runs it again if the row
 * is left behind. So a job must be safe to repeat, in any order with the jobs of other commits.
 */
#pragma once

#include "service/context/service.h"
#include "store/log/outbox.h"

/* The caller sets `entry`, keeps the whole alive until `done`, and frees the entry's content. */
struct outbox_work {
    struct outbox_entry entry;
    bool only_redis_left; /* a job sets this once PostgreSQL has all that it should */
};

struct outbox_job {
    const char *name;
    int kind; /* stored in outbox.kind, and so never used again; the core has those below 16 */
    void (*run)(struct service *service, struct outbox_work *work, done_fn *done, void *context);
};

/* For a kind that no part has, it fails within the call. */
void outbox_job_run(struct service *service, struct outbox_work *work, done_fn *done,
                    void *context);
