/* A fan-out job, and its form in a NATS message: three big-endian numbers, and the request's id
 * filled up with zeros. Pure. */
#pragma once

#include "base/buf.h"
#include "base/request_id.h"

/* Asks for the next chunk of a post's fan-out. It lapses once the outbox row has a later lease. */
struct job {
    int64_t post;
    int64_t lease;

    /* A small fan-out brings all that its outbox row would tell. Other jobs leave these zero. */
    int64_t author;
    struct request_id request;
};

enum {
    JOB_SIZE = 3 * sizeof(int64_t) + REQUEST_ID_MAX,
    JOBS_PER_MESSAGE = 64,
};

/*
 * A claim keeps the relay away, and ends a job that the relay has done. A small fan-out that is
 * over before its row is due needs neither, and at worst is delivered twice.
 */
bool job_needs_claim(const struct job *job, int64_t now_ms);

void job_encode(struct buf *message, const struct job *job);

/* Returns how many it has read. Bytes past the last whole job, or past a full message, are lost. */
size_t jobs_decode(struct job jobs[JOBS_PER_MESSAGE], const char *message, size_t size);
