/* What `feedctl doctor` checks. */
#include "files/checkups.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/mem.h"
#include "files/depot.h"
#include "files/errand.h"
#include "files/ownership.h"
#include "files/vips.h"

static bool try_store(void *store, struct error *error)
{
    struct depot depot = depot_of_store(store);
    return depot_probe(&depot, error);
}

static void check_store(struct store *store, done_fn *done, void *context)
{
    errand_run(store_loop(store), try_store, store, done, context);
}

static bool try_vips(void *store, struct error *error)
{
    static const char pixel[] =
        "GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;";
    int picture = memfd_create("picture", MFD_CLOEXEC);
    struct renditions out = {
        .fds = {memfd_create("clean", MFD_CLOEXEC), memfd_create("thumbnail", MFD_CLOEXEC)}};
    bool works = (write(picture, pixel, sizeof pixel - 1) > 0 ||
                  error_set(error, STATUS_INTERNAL, "cannot make a picture to try")) &&
                 vips_render(store_settings(store), picture, &out, error);
    close(picture);
    close(out.fds[0]);
    close(out.fds[1]);
    if (!works && error->status == STATUS_BAD_PICTURE)
        error_format(error, STATUS_BAD_PICTURE, "vips fails on a picture of one pixel");
    return works;
}

static void check_vips(struct store *store, done_fn *done, void *context)
{
    errand_run(store_loop(store), try_vips, store, done, context);
}

struct owner_check {
    struct ownership ownership;
    done_fn *done;
    void *context;
};

static void judge_owner(void *context, const struct error *error)
{
    struct owner_check *op = context;
    op->done(op->context,
             error != NULL || op->ownership.is_owner
                 ? error
                 : ERROR(STATUS_CONFLICT, "no bytes are removed, since " NOT_THE_OWNER));
    free(op);
}

static void check_owner(struct store *store, done_fn *done, void *context)
{
    struct owner_check *op = mem_new(sizeof *op);
    *op = (struct owner_check){.done = done, .context = context};
    ownership_check(store, &op->ownership, judge_owner, op);
}

/* A host that runs no worker needs no vips, so its lack is only a warning. */
const struct checkup file_checkups[] = {
    {"vips", check_vips,
     .fix = "Where workers run, install libvips-tools, coreutils and util-linux, and check "
            "files.picture_memory and files.picture_time.",
     .is_warning = true},
    {"store", check_store,
     .fix = "Make the folder of files.store and give it to feedd's user. For S3, check the "
            "settings of [files], and let the key read, write, delete and list in the bucket."},
    {"owner", check_owner, HOW_TO_CLAIM, .is_warning = true, .needs_cluster = true},
    {0},
};
