#include "service/write/outbox_jobs.h"

#include "base/part.h"

void outbox_job_run(struct service *service, struct outbox_work *work, done_fn *done, void *context)
{
    work->only_redis_left = false;
    PARTS_FOREACH_ROW (struct outbox_job, job, jobs) {
        if (job->kind == work->entry.kind) {
            job->run(service, work, done, context);
            return;
        }
    }
    done(context, ERROR(STATUS_INTERNAL, "no part has an outbox job of kind %d", work->entry.kind));
}
