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
        job_encode(&message, &jobs[i]);
    for (size_t i = 0; i < count; i++) {
        const char *request = jobs[i].request.text;
        assert(request[0] == '\0' ||
               request_id_adopt(&(struct request_id){0}, request, strlen(request)));
        size_t kept = JOB_SIZE - REQUEST_ID_MAX + strlen(request);
        assert(memcmp(message.data + i * JOB_SIZE, data + i * JOB_SIZE, kept) == 0);
        (void)job_needs_claim(&jobs[i], 0);
    }
    buf_fini(&message);
    return 0;
}
