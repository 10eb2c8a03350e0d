#include "bus/job.h"

#include <stdlib.h>

#include "feed/id.h"

enum {
    YOUNG_MS = 1000, /* half of the time after which a row is due */
    REQUEST_AT = JOB_SIZE - REQUEST_ID_MAX,
};

bool job_needs_claim(const struct job *job, int64_t now_ms)
{
    return job->author == 0 || llabs(now_ms - id_time_ms(job->post)) >= YOUNG_MS;
}

void job_encode(struct buf *message, const struct job *job)
{
    char request[REQUEST_ID_MAX] = {0};
    memcpy(request, job->request.text, strlen(job->request.text));
    buf_add_be64(message, job->post);
    buf_add_be64(message, job->lease);
    buf_add_be64(message, job->author);
    buf_add(message, request, sizeof request);
}

size_t jobs_decode(struct job jobs[JOBS_PER_MESSAGE], const char *message, size_t size)
{
    size_t count = 0;
    for (; size >= JOB_SIZE && count < JOBS_PER_MESSAGE; message += JOB_SIZE, size -= JOB_SIZE) {
        struct job *job = &jobs[count++];
        *job = (struct job){be64_load(message), be64_load(message + 8),
                            .author = be64_load(message + 16)};
        const char *request = message + REQUEST_AT;
        request_id_adopt(&job->request, request, strnlen(request, REQUEST_ID_MAX));
    }
    return count;
}
