/* A fan-out job, and its form in a NATS message: two big-endian numbers. Pure. */
#pragma once

#include "base/buf.h"

/* Asks for the next chunk of a post's fan-out. It lapses once the outbox row has a later lease.
 */
struct job {
    int64_t post;
    int64_t lease;
};

enum {
    JOB_SIZE = 16,
    JOBS_PER_MESSAGE = 64,
};

void job_encode(struct buf *message, struct job job);

/* Returns how many it has read. Bytes past the last whole job, or past a full message, are lost. */
size_t jobs_decode(struct job jobs[JOBS_PER_MESSAGE], const char *message, size_t size);
