/* What a request does between its commit and its answer. */
#pragma once

#include "base/steps.h"
#include "service/write/outbox_jobs.h"

/* The caller zeroes it, and sets `work.entry`, and `followers` for a post. */
struct write_finish {
    struct outbox_work work;
    int64_t followers;

    struct steps steps;
    struct service *service;
    struct error job_failure;
    struct lio_timer wait;
    done_fn *done;
    void *context;
};

/*
 * Succeeds once the actor's next read, on any process, will show the write. After a failure the
 * write is still committed, and the relay finishes it.
 */
void finish_write(struct service *service, struct write_finish *finish, done_fn *done,
                  void *context);
