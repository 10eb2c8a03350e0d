#include "files/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/steps.h"
#include "base/timestamp.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "files/store_files.h"
#include "files/upload.h"
#include "service/context/signed_urls.h"

/* An export. Its cursor has the file, and before that the version. ----------------------------- */

struct exported {
    struct file_sink sink;
    struct export_batch *batch;
    done_fn *done;
    void *context;
};

static void add_version(struct file_sink *sink, const struct file *file)
{
    struct export_batch *batch = CONTAINER_OF(sink, struct exported, sink)->batch;
    struct buf *out = batch->out;
    size_t start = out->size;
    buf_add_string(out, "{\"type\":\"file\",\"user\":");
    text_render(batch->user.name, out);
    buf_printf(out, ",\"id\":\"%" PRId64 "\",\"version\":%" PRId64 ",\"path\":", file->id,
               file->version);
    text_render(file->path, out);
    buf_add_string(out, ",\"content_type\":");
    text_render(file->type, out);
    buf_printf(
        out,
        ",\"size\":%" PRId64 ",\"created_at\":\"%s\",\"source\":\"file-%" PRId64 "-%" PRId64 "\"",
        file->size, timestamp_format(id_time_ms(file->created)).text, file->id, file->version);
    struct holder owner = {batch->user.number, .kind = HOLDER_OWNER};
    grant_render("url", &(struct file_grant){owner, file->id, .version = file->version}, out);
    buf_add_string(out, "}\n");
    signed_urls_finish(out, start);
    batch->cursor.number = file->id;
    batch->cursor.prefix[0] = file->version;
    batch->more = true;
}

static void end_export(void *context, const struct error *error)
{
    struct exported *op = context;
    op->done(op->context, error);
    free(op);
}

static void export_some(struct export_batch *batch, done_fn *done, void *context)
{
    struct exported *op = mem_new(sizeof *op);
    *op = (struct exported){{.take = add_version}, batch, done, context};
    batch->more = false;
    versions_list_all(batch->store, batch->user.number, batch->cursor.number,
                      batch->cursor.prefix[0], EXPORT_ROWS_MAX, &op->sink, end_export, op);
}

const struct export_section file_exports[] = {{"files", export_some}, {0}};

/* An import. ----------------------------------------------------------------------------------- */

static const char *source_of(const json_t *record)
{
    return json_string_value(field_get(record, "source"));
}

static bool read_draft(const json_t *record, const uint8_t *hash_key, struct file_draft *draft,
                       struct error *error)
{
    const json_t *type = field_get(record, "content_type");
    const json_t *version = field_get(record, "version");
    int64_t given_ms = json_integer_value(field_get(record, "created_at"));
    *draft = (struct file_draft){
        .path = json_string_value(field_get(record, "path")),
        .type = type != NULL ? json_string_value(type) : "application/octet-stream",
        .imported_ms =
            given_ms != 0 ? MAX(MIN(given_ms, clock_wall_ms()), ID_EPOCH_MS) : clock_wall_ms(),
        .version = json_integer_value(version),
    };
    return field_read_user(record, "user", hash_key, &draft->owner, error) &&
           field_read_id(record, "id", &draft->id, error) && file_path_check(draft->path, error) &&
           file_type_check(draft->type, error) &&
           (version == NULL || (draft->version > 0 && draft->version < INT32_MAX) ||
            error_set(error, STATUS_INVALID, "version must be a whole number from 1"));
}

/* Records may have come from a user, so they can name nothing outside the working folder. */
static bool check(const json_t *record, const uint8_t *hash_key, struct error *error)
{
    const char *source = source_of(record);
    const json_t *size = field_get(record, "size");
    struct stat facts;
    if (!read_draft(record, hash_key, &(struct file_draft){0}, error))
        return false;
    if (!file_path_check(source, error) || source[0] == '/')
        return error_set(error, STATUS_INVALID, "source must be a path below the working folder");
    if (stat(source, &facts) != 0)
        return error_set(error, STATUS_INVALID, "source: cannot read %s: %s", source,
                         strerror(errno));
    if (!S_ISREG(facts.st_mode) || facts.st_size > (int64_t)CHUNKS_MAX * CHUNK_SIZE_MAX)
        return error_set(error, STATUS_INVALID, "source: %s is no plain file of up to 40 GB",
                         source);
    return size == NULL || json_integer_value(size) == facts.st_size ||
           error_set(error, STATUS_INVALID, "source: %s has %jd bytes, which is not its size",
                     source, (intmax_t)facts.st_size);
}

static step_fn upload, commit, check_outcome;
static step_fn *const steps[] = {upload, commit, check_outcome, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    const json_t *record;
    struct file_draft draft;
    int fd;
    struct buf hashes;
    struct file_commit commit;
    STAILQ_ENTRY(operation) link;
    struct lio_task start;
    int *outcome;
    done_fn *done;
    void *context;
};

/* One at a time, which keeps their order and bounds the memory. */
static _Thread_local STAILQ_HEAD(, operation) line;

static void upload(void *context)
{
    struct operation *op = context;
    if (store_settings(op->store)->files.store == NULL)
        steps_fail(&op->steps, ERROR(STATUS_INVALID, "a file needs the setting files.store"));
    else if ((op->fd = open(source_of(op->record), O_RDONLY | O_CLOEXEC)) < 0)
        steps_fail(&op->steps, ERROR(STATUS_INVALID, "cannot read source: %s", strerror(errno)));
    else
        upload_from(op->store, &(struct uploader){{.number = op->draft.owner.number}, INT64_MAX},
                    op->fd, &op->hashes, AWAIT(&op->steps));
}

static void commit(void *context)
{
    struct operation *op = context;
    op->draft.hashes = op->hashes.data;
    file_commit(op->store, &op->draft, &op->commit, AWAIT(&op->steps));
}

static void check_outcome(void *context)
{
    struct operation *op = context;
    *op->outcome = op->commit.outcome;
    if (op->commit.outcome == FILE_IS_STALE)
        steps_fail(&op->steps, ERROR(STATUS_CONFLICT, "another file has this path or this id"));
    else if (op->commit.outcome == FILE_LACKS_CHUNKS)
        steps_fail(&op->steps, ERROR(STATUS_UNAVAILABLE, "files.keep_unused is too short"));
}

static lio_fn start;

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    STAILQ_REMOVE_HEAD(&line, link);
    if (!STAILQ_EMPTY(&line))
        lio_defer(store_loop(op->store), &STAILQ_FIRST(&line)->start, start, STAILQ_FIRST(&line));
    if (op->fd >= 0)
        close(op->fd);
    bool is_erased = error != NULL && error->status == STATUS_GONE;
    if (is_erased)
        *op->outcome = WRITE_ERASED;
    op->done(op->context, is_erased ? NULL : error);
    buf_fini(&op->hashes);
    free(op->commit.missing);
    free(op);
}

static void start(void *context)
{
    struct operation *op = context;
    steps_run(&op->steps, steps, end, op);
}

static void save(struct store *store, const json_t *record, int *outcome, done_fn *done,
                 void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store,
                             .record = record,
                             .fd = -1,
                             .outcome = outcome,
                             .done = done,
                             .context = context};
    read_draft(record, store_cluster(store)->hash_key, &op->draft, &(struct error){0});
    if (STAILQ_EMPTY(&line)) {
        STAILQ_INIT(&line);
        lio_defer(store_loop(store), &op->start, start, op);
    }
    STAILQ_INSERT_TAIL(&line, op, link);
}

const struct record_kind file_records[] = {{"file", 0, check, save}, {0}};
