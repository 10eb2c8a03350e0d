/* A backup is a folder with a dump for each server, and a manifest, which is written last. */
#pragma once

#include <limits.h>

#include "store/pg/cluster.h"

struct manifest {
    int64_t schema;
    char taken_at[40];
    int64_t chunks;         /* in its folder "files" */
    struct cluster cluster; /* its id, and its servers' names in order; the caller frees it */
};

struct path {
    char text[PATH_MAX];
};

struct path dump_path(const char *folder, const char *server);

/* Returns once the manifest and the folder's entries are on the disk. */
bool manifest_write(const char *folder, const struct cluster *cluster, const char *taken_at,
                    int64_t chunks, struct error *error);
bool manifest_read(const char *folder, struct manifest *manifest, struct error *error);
