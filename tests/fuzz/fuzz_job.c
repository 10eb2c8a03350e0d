/* A NATS message, which anyone with access to NATS can send. */
#include "bus/job.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct job jobs[JOBS_PER_MESSAGE];
    size_t count = jobs_decode(jobs, (const char *)data, size);
    assert(count == JOBS_PER_MESSAGE || count == size / JOB_SIZE);

    struct buf message = {0};
    for (size_t i = 0; i < count; i++)
        job_encode(&message, jobs[i]);
    assert(count == 0 || memcmp(message.data, data, message.size) == 0);
    buf_fini(&message);
    return 0;
}
