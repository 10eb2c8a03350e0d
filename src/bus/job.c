#include "bus/job.h"

void job_encode(struct buf *message, struct job job)
{
    buf_add_be64(message, job.post);
    buf_add_be64(message, job.lease);
}

size_t jobs_decode(struct job jobs[JOBS_PER_MESSAGE], const char *message, size_t size)
{
    size_t count = 0;
    for (size_t at = 0; at + JOB_SIZE <= size && count < JOBS_PER_MESSAGE; at += JOB_SIZE)
        jobs[count++] = (struct job){be64_load(message + at), be64_load(message + at + 8)};
    return count;
}
