/*
 * Where the bytes of chunks are: a folder or an S3 bucket. Every call blocks; see errand.h. Each
 * installation keeps below its own id, and ownership.h keeps a plain copy from removing bytes
 * there.
 */
#pragma once

#include "base/numbers.h"
#include "base/settings.h"
#include "files/file.h"
#include "store/pg/store.h"

struct depot {
    const struct depot_kind *kind;
    const struct settings *settings;
    const char *place; /* the folder or the bucket */
    int64_t installation;
};

/* That of files.store, which is set. It borrows the settings. */
struct depot depot_of(const struct settings *settings, int64_t installation);
struct depot depot_of_store(const struct store *store);
struct depot depot_in_folder(const char *folder, int64_t installation);

/* Returns once the bytes are durable. */
bool depot_write(const struct depot *depot, const struct chunk *chunk, const void *bytes,
                 struct error *error);

/* Adds exactly `size` bytes to `out`. STATUS_NOT_FOUND means that the chunk is not there. */
bool depot_read(const struct depot *depot, const struct chunk *chunk, int64_t start, int64_t size,
                struct buf *out, struct error *error);

/* Replaces `out` with all of it, and fails with STATUS_WRONG_HASH if it is damaged. */
bool depot_read_whole(const struct depot *depot, const struct chunk *chunk, struct buf *out,
                      struct error *error);

/* It is no failure if the chunk is not there. */
bool depot_remove(const struct depot *depot, const struct chunk *chunk, struct error *error);

/* Adds a struct chunk for each of one shard. */
bool depot_list(const struct depot *depot, int shard, struct buf *chunks, struct error *error);

/* The marks of ownership.h. One that is not there reads as empty. */
bool depot_read_mark(const struct depot *depot, int64_t lineage, struct hash_text *mark,
                     struct error *error);
bool depot_write_mark(const struct depot *depot, int64_t lineage, const struct hash_text *mark,
                      struct error *error);
bool depot_remove_mark(const struct depot *depot, int64_t lineage, struct error *error);
bool depot_list_marks(const struct depot *depot, struct numbers *lineages, struct error *error);

/* Writes, reads, lists and removes a few bytes of its own. */
bool depot_probe(const struct depot *depot, struct error *error);

/*
 * A chunk's key is INSTALLATION/SHARD/HASH-GENERATION, and a mark's is INSTALLATION-owners/LINEAGE.
 * Both are part of the stored format.
 */
struct depot_kind {
    int64_t piece_size; /* that is best to read at a time */
    bool (*write)(const struct depot *depot, const char *key, const void *bytes, size_t size,
                  const struct hash_text *hash, struct error *error);
    bool (*read)(const struct depot *depot, const char *key, int64_t start, int64_t size,
                 struct buf *out, struct error *error);
    bool (*remove)(const struct depot *depot, const char *key, struct error *error);

    /* Adds a line for each key below `prefix`: its size, a space, and its last part. */
    bool (*list)(const struct depot *depot, const char *prefix, struct buf *names,
                 struct error *error);
};

#define S3_SCHEME "s3://"

extern const struct depot_kind folder_depot, s3_depot;
