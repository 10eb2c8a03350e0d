/* Sending chunks, and saving and deleting files. */
#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "files/handlers.h"
#include "files/store_files.h"
#include "files/upload.h"

/* Chunks. -------------------------------------------------------------------------------------- */

enum {
    CHUNK_DEADLINE_MS = 60 * 1000,
    HELD_BYTES_MAX = 128 << 20,
    LEAST_HELD = 64 << 10,
};

/* This thread's copies of the chunks on their way to the store. */
static _Thread_local size_t held_bytes;

struct sent_chunk {
    struct hash_text hash;
    struct buf bytes;
};

static void answer_chunk(void *exchange, const struct error *error)
{
    struct sent_chunk *sent = exchange_state(exchange);
    held_bytes -= LEAST_HELD + sent->bytes.size;
    buf_fini(&sent->bytes);
    exchange_send_nothing(exchange, error);
}

bool put_chunk(struct request *request, struct error *error)
{
    struct sent_chunk *sent = exchange_new_state(request->exchange, sizeof *sent);
    size_t size = request->body.size;
    if (!hash_parse(request->target.segments[1], &sent->hash))
        return error_set(error, STATUS_INVALID,
                         "the hash in the path must be a SHA-256 in lower-case hex");
    if (held_bytes > HELD_BYTES_MAX)
        return error_set(error, STATUS_OVERLOADED, "too many chunks are under way");
    held_bytes += LEAST_HELD + size;
    sent->bytes = (struct buf){mem_copy(size > 0 ? request->body.data : "", size), size, size};
    exchange_set_deadline(request->exchange, CHUNK_DEADLINE_MS);
    struct uploader owner = {request->actor.user, request->service->process->settings->files.quota};
    upload_chunk(request->service->store, &owner, &sent->bytes, &sent->hash, answer_chunk,
                 request->exchange);
    return true;
}

/* Saving. -------------------------------------------------------------------------------------- */

struct saving {
    struct user owner;
    struct file_commit commit;
    struct buf body;
};

static void send_saved(void *exchange, const struct error *error)
{
    struct saving *saving = exchange_state(exchange);
    struct buf body = saving->body;
    if (error != NULL)
        buf_fini(&body);
    exchange_send_result(exchange, saving->commit.outcome == WRITE_COMMITTED ? 201 : 200, &body,
                         error);
}

static void send_missing(struct exchange *exchange, char *missing)
{
    json_t *list = json_array();
    for (char *rest = missing, *hash; (hash = strsep(&rest, " ")) != NULL;)
        json_array_append_new(list, json_string(hash));
    free(missing);
    exchange_fail_with(exchange,
                       ERROR(STATUS_MISSING_CHUNKS, "send the chunks in missing, and ask again"),
                       "missing", list);
}

static void on_committed(void *exchange, const struct error *error)
{
    struct saving *saving = exchange_state(exchange);
    const struct file_commit *commit = &saving->commit;
    struct service *service = exchange_service(exchange);
    struct error refusal;
    if (error == NULL && commit->outcome == WRITE_OVER_LIMIT)
        error = quota_exceeded(service->process->settings, &refusal);
    else if (error == NULL && commit->outcome == FILE_KEY_REUSED)
        error = error_format(&refusal, STATUS_KEY_REUSED,
                             "Idempotency-Key was already used with another body");
    else if (error == NULL)
        error = outcome_refusal((enum write_outcome)commit->outcome, &saving->owner, &refusal);

    if (commit->missing != NULL)
        send_missing(exchange, commit->missing);
    else if (error != NULL)
        exchange_fail(exchange, error);
    else
        read_file(service->store, saving->owner.number, commit->id, commit->version, &saving->body,
                  send_saved, exchange);
}

static bool read_draft(const json_t *object, struct file_draft *draft, struct buf *hashes,
                       struct error *error)
{
    const json_t *type = field_get(object, "type");
    const json_t *base = field_get(object, "base");
    draft->path = json_string_value(field_get(object, "path"));
    draft->type = type != NULL ? json_string_value(type) : "application/octet-stream";
    draft->base = json_integer_value(base);
    return file_path_check(draft->path, error) && file_type_check(draft->type, error) &&
           (base == NULL || (json_is_integer(base) && draft->base >= 0) ||
            error_set(error, STATUS_INVALID, "base must be the number of a version")) &&
           chunks_read(object, hashes, error);
}

bool save_file(struct request *request, struct error *error)
{
    static const char *const fields[] = {"path", "type", "chunks", "base", NULL};
    char retry_key[RETRY_KEY_MAX + 1];
    struct file_draft draft = {.owner = request->actor.user};
    struct buf hashes = {0};
    json_t *object = request_retry_key(request, retry_key, error)
                         ? request_object(request, fields, error)
                         : NULL;
    bool valid = object != NULL && read_draft(object, &draft, &hashes, error);
    if (valid) {
        struct saving *saving = exchange_new_state(request->exchange, sizeof *saving);
        saving->owner = draft.owner;
        draft.hashes = hashes.data;
        if (retry_key[0] != '\0') {
            draft.retry_key = (int64_t)XXH3_64bits_withSeed(retry_key, strlen(retry_key),
                                                            (uint64_t)draft.owner.number);
            draft.fingerprint = content_fingerprint(object);
        }
        file_commit(request->service->store, &draft, &saving->commit, on_committed,
                    request->exchange);
    }
    buf_fini(&hashes);
    json_decref(object);
    return valid;
}

/* Deleting. ------------------------------------------------------------------------------------ */

static void send_deleted(void *exchange, const struct error *error)
{
    static const struct error stale = {
        STATUS_CONFLICT, "the file has gone on from base, or this is its latest version"};
    int outcome = *(int *)exchange_state(exchange);
    exchange_send_nothing(exchange, outcome == FILE_UNKNOWN    ? no_such_file()
                                    : outcome == FILE_IS_STALE ? &stale
                                                               : error);
}

bool delete_file(struct request *request, struct error *error)
{
    const struct target *target = &request->target;
    int64_t id, base, version;
    if (!request_file(request, &id, error) ||
        !version_parse("base", target_value(target, "base"), &base, error) ||
        !version_parse("the version in the path",
                       target->segment_count > 2 ? target->segments[3] : NULL, &version, error) ||
        !request_has_no_fields(request, error))
        return false;
    file_delete(request->service->store, request->actor.user.number, id, base, version,
                exchange_new_state(request->exchange, sizeof(int)), send_deleted,
                request->exchange);
    return true;
}
