/* Fixes the version of each attachment, and adds what readers are told of it. */
#include "files/attach.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/steps.h"
#include "feed/fields.h"
#include "files/store_files.h"

enum {
    PICTURE_PAUSE_MS = 50
};

static step_fn keep_versions, load_contents, describe;
static step_fn *const steps[] = {keep_versions, load_contents, describe, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    int64_t owner;
    json_t *list;
    int64_t ids[ATTACHMENTS_MAX];
    int64_t versions[ATTACHMENTS_MAX];
    struct content_of_file contents[ATTACHMENTS_MAX];
    int64_t deadline_us;
    struct lio_timer pause;
    struct error *refusal;
    done_fn *done;
    void *context;
};

static void keep_versions(void *context)
{
    static const char *const fields[] = {"file", "alt", "version", NULL};
    struct operation *op = context;
    for (size_t i = 0; i < json_array_size(op->list); i++) {
        json_t *given = json_array_get(op->list, i);
        if (!fields_check(given, fields, op->refusal)) {
            error_prefix(op->refusal, "attachments: ");
            steps_finish(&op->steps);
            return;
        }
        field_read_id(given, "file", &op->ids[i], op->refusal);
        op->versions[i] = json_integer_value(field_get(given, "version"));
        version_attach(op->service->store, op->owner, op->ids[i], &op->versions[i],
                       AWAIT(&op->steps));
    }
}

static void load_contents(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < json_array_size(op->list); i++) {
        buf_fini(&op->contents[i].chunks);
        op->contents[i].version = 0;
        content_load(op->service->store, op->owner, op->ids[i], op->versions[i], VIEW_CLEAN,
                     &op->contents[i], AWAIT(&op->steps));
    }
}

static bool check_content(const struct content_of_file *content, int64_t id, struct error *error)
{
    if (content->version == 0)
        return error_set(error, STATUS_NOT_FOUND, "attachments: no such file: %" PRId64, id);
    if (content->picture == PICTURE_REFUSED)
        return error_set(error, STATUS_BAD_PICTURE,
                         "attachments: the picture %" PRId64 " is damaged, or over a limit", id);
    return content->picture != PICTURE_PENDING ||
           error_set(error, STATUS_UNAVAILABLE,
                     "attachments: no worker has finished the picture %" PRId64 " yet", id);
}

static json_t *attachment_of(const struct content_of_file *content, json_t *alt)
{
    json_t *attachment = json_pack(
        "{s:o, s:I, s:O*, s:s, s:I}", "file", json_sprintf("%" PRId64, content->id), "version",
        content->version, "alt", alt, "type", content->type, "size", content->size);
    if (content->picture == PICTURE_READY)
        json_object_update_new(attachment, json_pack("{s:I, s:I}", "width", content->width,
                                                     "height", content->height));
    return attachment;
}

/* A picture is usually attached right after its upload, so this waits for the worker. */
static void describe(void *context)
{
    struct operation *op = context;
    struct error error = {0};
    size_t count = json_array_size(op->list);
    for (size_t i = 0; i < count && check_content(&op->contents[i], op->ids[i], &error); i++)
        json_array_set_new(
            op->list, i,
            attachment_of(&op->contents[i], field_get(json_array_get(op->list, i), "alt")));
    if (error.status == STATUS_UNAVAILABLE && clock_steady_us() < op->deadline_us) {
        lio_timer_start(op->service->loop, &op->pause, PICTURE_PAUSE_MS, steps_wake,
                        steps_wait(&op->steps));
        steps_jump(&op->steps, load_contents);
    } else {
        error_keep_first(op->refusal, error_if_any(&error));
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    for (size_t i = 0; i < ATTACHMENTS_MAX; i++)
        buf_fini(&op->contents[i].chunks);
    op->done(op->context, error);
    free(op);
}

static void attach(struct service *service, const struct user *author, json_t *list,
                   struct error *refusal, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.service = service,
                             .owner = author->number,
                             .list = list,
                             .deadline_us = clock_steady_us() +
                                            800 * service->process->settings->api.timeout_ms,
                             .refusal = refusal,
                             .done = done,
                             .context = context};
    steps_run(&op->steps, steps, end, op);
}

const struct post_field attachment_fields[] = {{"attachments", attach}, {0}};
