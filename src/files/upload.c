/*
 * The bytes are written even if the store has them. So neither the answer nor its time tells that
 * somebody else has the same, and sending a chunk again mends a damaged one.
 */
#include "files/upload.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/crash_point.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "base/steps.h"
#include "files/depot.h"
#include "files/errand.h"
#include "files/ownership.h"

const struct error *quota_exceeded(const struct settings *settings, struct error *error)
{
    return error_format(error, STATUS_OVER_QUOTA, "a user may store %" PRId64 " bytes",
                        settings->files.quota);
}

static step_fn hash, mark_store, reserve, hold, write_bytes, confirm, check_confirmed;
static step_fn *const steps[] = {hash,        mark_store, reserve,         hold,
                                 write_bytes, confirm,    check_confirmed, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    struct depot depot;
    struct uploader owner;
    const struct buf *bytes;
    struct hash_text *hash;
    struct chunk_claim claim;
    int64_t reserved_us;
    struct error failure;
    done_fn *done;
    void *context;
};

static bool hash_aside(void *state, struct error *error)
{
    struct operation *op = state;
    struct hash_text actual = op->claim.chunk.hash = hash_of(op->bytes->data, op->bytes->size);
    if (op->hash->hex[0] == '\0')
        *op->hash = actual;
    return strcmp(op->hash->hex, actual.hex) == 0 ||
           error_set(error, STATUS_WRONG_HASH, "the SHA-256 of the body is %s", actual.hex);
}

static void hash(void *context)
{
    struct operation *op = context;
    errand_run(store_loop(op->store), hash_aside, op, AWAIT(&op->steps));
}

static void mark_store(void *context)
{
    struct operation *op = context;
    ownership_prepare(op->store, AWAIT(&op->steps));
}

static void reserve(void *context)
{
    struct operation *op = context;
    op->reserved_us = clock_steady_us();
    chunk_reserve(op->store, &op->owner, op->bytes->data, &op->claim, AWAIT(&op->steps));
}

static void hold(void *context)
{
    struct operation *op = context;
    struct error error;
    if (steps_fail(&op->steps, op->claim.outcome == WRITE_OVER_LIMIT
                                   ? quota_exceeded(store_settings(op->store), &error)
                                   : outcome_refusal(op->claim.outcome, &op->owner.user, &error)))
        return;
    steps_tolerate(&op->steps, &op->failure);
    chunk_hold(op->store, &op->claim, AWAIT(&op->steps));
}

static bool write_aside(void *state, struct error *error)
{
    struct operation *op = state;
    if ((clock_steady_us() - op->reserved_us) / 1000 > CHUNK_WRITE_MS / 5)
        return error_set(error, STATUS_OVERLOADED, "the store of files is too slow");
    crash_point("chunk.held");
    return depot_write(&op->depot, &op->claim.chunk, op->bytes->data, error);
}

static void write_bytes(void *context)
{
    struct operation *op = context;
    steps_tolerate(&op->steps, &op->failure);
    if (op->failure.status == STATUS_OK)
        errand_run(store_loop(op->store), write_aside, op, AWAIT(&op->steps));
}

static void confirm(void *context)
{
    struct operation *op = context;
    crash_point("chunk.written");
    chunk_confirm(op->store, op->owner.user.number, op->failure.status == STATUS_OK, &op->claim,
                  AWAIT(&op->steps));
}

static void check_confirmed(void *context)
{
    struct operation *op = context;
    if (steps_fail(&op->steps, error_if_any(&op->failure)))
        return;
    if (op->claim.is_confirmed)
        metrics_add(METRIC_CHUNKS_STORED, 1);
    else
        steps_fail(&op->steps, ERROR(STATUS_UNAVAILABLE, "the chunk was removed meanwhile"));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

void upload_chunk(struct store *store, const struct uploader *owner, const struct buf *bytes,
                  struct hash_text *hash, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store,
                             .depot = depot_of_store(store),
                             .owner = *owner,
                             .bytes = bytes,
                             .hash = hash,
                             .claim.chunk.size = (int64_t)bytes->size,
                             .done = done,
                             .context = context};
    steps_run(&op->steps, steps, end, op);
}

/* From a descriptor. --------------------------------------------------------------------------- */

static step_fn read_next, send_next, note_hash;
static step_fn *const reading_steps[] = {read_next, send_next, note_hash, NULL};

struct reading {
    struct steps steps;
    struct store *store;
    struct uploader owner;
    int fd;
    struct buf bytes;
    struct hash_text hash;
    struct buf *hashes;
    done_fn *done;
    void *context;
};

static bool read_aside(void *state, struct error *error)
{
    struct reading *op = state;
    ssize_t size = read(op->fd, op->bytes.data, CHUNK_SIZE_MAX);
    op->bytes.size = size > 0 ? (size_t)size : 0;
    return size >= 0 || error_set(error, STATUS_INVALID, "cannot read: %s", strerror(errno));
}

static void read_next(void *context)
{
    struct reading *op = context;
    errand_run(store_loop(op->store), read_aside, op, AWAIT(&op->steps));
}

static void send_next(void *context)
{
    struct reading *op = context;
    op->hash = (struct hash_text){0};
    if (op->bytes.size == 0)
        steps_finish(&op->steps);
    else
        upload_chunk(op->store, &op->owner, &op->bytes, &op->hash, AWAIT(&op->steps));
}

static void note_hash(void *context)
{
    struct reading *op = context;
    buf_add_string(op->hashes, op->hash.hex);
    steps_jump(&op->steps, read_next);
}

static void end_reading(void *context, const struct error *error)
{
    struct reading *op = context;
    buf_fini(&op->bytes);
    op->done(op->context, error);
    free(op);
}

void upload_from(struct store *store, const struct uploader *owner, int fd, struct buf *hashes,
                 done_fn *done, void *context)
{
    struct reading *op = mem_new(sizeof *op);
    *op = (struct reading){.store = store,
                           .owner = *owner,
                           .fd = fd,
                           .hashes = hashes,
                           .done = done,
                           .context = context};
    buf_reserve(&op->bytes, CHUNK_SIZE_MAX);
    buf_add_string(hashes, "");
    steps_run(&op->steps, reading_steps, end_reading, op);
}
