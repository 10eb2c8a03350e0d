#include "files/pictures.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/steps.h"
#include "files/depot.h"
#include "files/errand.h"
#include "files/store_files.h"
#include "files/upload.h"
#include "files/vips.h"

enum {
    LEASE_MARGIN_MS = 10 * 1000
};

static step_fn claim, render, upload, finish;
static step_fn *const steps[] = {claim, render, upload, finish, NULL};

struct operation {
    struct steps steps;
    struct chore *chore;
    struct store *store;
    const struct settings *settings;
    struct depot depot;
    struct content_of_file content;
    struct renditions renditions;
    struct buf hashes[2];
    struct error failure;
    done_fn *done;
    void *context;
};

static void claim(void *context)
{
    struct operation *op = context;
    picture_claim(op->store, op->chore->node, op->settings->files.picture_time_ms + LEASE_MARGIN_MS,
                  &op->content, AWAIT(&op->steps));
}

static bool assemble(const struct operation *op, int fd, struct error *error)
{
    struct buf bytes = {0};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < op->content.chunks.size / PACKED_CHUNK_SIZE; i++) {
        struct chunk chunk = chunk_unpack(&op->content.chunks, i);
        is_whole = depot_read_whole(&op->depot, &chunk, &bytes, error) &&
                   (write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size ||
                    error_set(error, STATUS_UNAVAILABLE, "%s", strerror(errno)));
    }
    buf_fini(&bytes);
    return is_whole;
}

static bool render_aside(void *state, struct error *error)
{
    struct operation *op = state;
    if (op->content.size > PICTURE_SIZE_MAX)
        return error_set(error, STATUS_BAD_PICTURE, "it has too many bytes");
    int *fds = op->renditions.fds;
    int picture = memfd_create("picture", MFD_CLOEXEC);
    fds[0] = memfd_create("clean", MFD_CLOEXEC);
    fds[1] = memfd_create("thumbnail", MFD_CLOEXEC);
    bool is_rendered =
        assemble(op, picture, error) && vips_render(op->settings, picture, &op->renditions, error);
    close(picture);
    return is_rendered;
}

static void render(void *context)
{
    struct operation *op = context;
    op->chore->more = op->content.version != 0;
    if (!op->chore->more) {
        steps_finish(&op->steps);
        return;
    }
    op->depot = depot_of_store(op->store);
    steps_tolerate(&op->steps, &op->failure);
    errand_run(op->chore->service->loop, render_aside, op, AWAIT(&op->steps));
}

/* A picture that just fits the quota can still be shown, but many cannot grow past it. */
static void upload(void *context)
{
    struct operation *op = context;
    struct uploader owner = {{.number = op->content.owner},
                             op->settings->files.quota + PICTURE_SIZE_MAX};
    steps_tolerate(&op->steps, &op->failure);
    for (size_t i = 0; op->failure.status == STATUS_OK && i < ARRAY_SIZE(op->hashes); i++)
        upload_from(op->store, &owner, op->renditions.fds[i], &op->hashes[i], AWAIT(&op->steps));
}

static void finish(void *context)
{
    struct operation *op = context;
    struct content_of_file *content = &op->content;
    if (op->failure.status == STATUS_OK) {
        content->picture = PICTURE_READY;
        content->width = op->renditions.width;
        content->height = op->renditions.height;
    } else if (op->failure.status == STATUS_BAD_PICTURE ||
               op->failure.status == STATUS_OVER_QUOTA) {
        content->picture = PICTURE_REFUSED;
        log_info("refused a picture", "file", LOG_NUMBER(content->id), "cause", op->failure.detail);
    } else {
        steps_fail(&op->steps, &op->failure);
    }
    picture_finish(op->store, content, op->renditions.types,
                   (const char *[]){op->hashes[0].data, op->hashes[1].data}, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    for (size_t i = 0; i < ARRAY_SIZE(op->hashes); i++) {
        if (op->renditions.fds[i] >= 0)
            close(op->renditions.fds[i]);
        buf_fini(&op->hashes[i]);
    }
    buf_fini(&op->content.chunks);
    op->done(op->context, error);
    free(op);
}

void render_picture(struct chore *chore, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.chore = chore,
                             .store = chore->service->store,
                             .settings = chore->service->process->settings,
                             .renditions.fds = {-1, -1},
                             .done = done,
                             .context = context};
    steps_run(&op->steps, steps, end, op);
}
