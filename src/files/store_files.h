/* Files, their versions and their contents. */
#pragma once

#include "files/file.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

/* Beside enum write_outcome. */
enum {
    FILE_UNKNOWN = 101,
    FILE_LACKS_CHUNKS = 102,
    FILE_KEY_REUSED = 103,
    FILE_IS_STALE = 104,
};

struct file_draft {
    struct user owner;
    const char *path;
    const char *type;
    const char *hashes;
    int64_t base;
    int64_t retry_key; /* these two are hashes */
    int64_t fingerprint;
    int64_t imported_ms; /* an import gives this, and may give the next two */
    int64_t id;
    int64_t version;
};

struct file_commit {
    int outcome;
    int64_t id;
    int64_t version;
    char *missing; /* hashes with spaces between them, for the caller to free */
};

void file_commit(struct store *store, const struct file_draft *draft, struct file_commit *commit,
                 done_fn *done, void *context);

/* All of it for a `version` of 0, and whatever its version is for a `base` of 0. */
void file_delete(struct store *store, int64_t owner, int64_t id, int64_t base, int64_t version,
                 int *outcome, done_fn *done, void *context);

struct file_sink {
    void (*take)(struct file_sink *sink, const struct file *file);
    int64_t clock; /* files_list() sets these three: no later change has an id up to the first */
    int64_t era;   /* a restore changes it */
    int64_t used;  /* bytes of the quota */
};

/* By their last change, from after `after`. It leaves out those deleted up to `deleted_after`. */
void files_list(struct store *store, int64_t owner, int64_t after, int64_t deleted_after,
                size_t limit, struct file_sink *sink, done_fn *done, void *context);

/* The versions of one file up to `last`, the latest first. */
void versions_list(struct store *store, int64_t owner, int64_t id, int64_t last, size_t limit,
                   struct file_sink *sink, done_fn *done, void *context);

/* All of a user's, by file and then by version, from after those two. */
void versions_list_all(struct store *store, int64_t owner, int64_t id, int64_t version,
                       size_t limit, struct file_sink *sink, done_fn *done, void *context);

/* One view of one version. Its `version` stays 0 if there is none. End with buf_fini(&chunks). */
struct content_of_file {
    int64_t owner;
    int64_t id;
    int64_t version;
    enum view_of_file view;
    enum picture_state picture;
    int64_t size;
    int64_t width;
    int64_t height;
    char type[FILE_TYPE_MAX + 1];
    struct buf chunks; /* packed */
};

/* The latest for a `version` of 0. It gives the original where there is no such view. */
void content_load(struct store *store, int64_t owner, int64_t id, int64_t version,
                  enum view_of_file view, struct content_of_file *content, done_fn *done,
                  void *context);

/* Keeps a version for good, and sets `*version` if that is 0. */
void version_attach(struct store *store, int64_t owner, int64_t id, int64_t *version, done_fn *done,
                    void *context);

/* Takes one that is due from the other workers. */
void picture_claim(struct store *store, int node, int64_t lease_ms, struct content_of_file *content,
                   done_fn *done, void *context);

/* With the state and the size in `content`. The lists are of the clean copy and the thumbnail. */
void picture_finish(struct store *store, const struct content_of_file *content,
                    const char *const types[2], const char *const hashes[2], done_fn *done,
                    void *context);
