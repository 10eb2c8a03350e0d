/*
 * The rules of files. A file is a list of chunks on its owner's shard, which also lists the chunks
 * that the owner has sent: no other can be named. The shard of a chunk's hash lists who holds it.
 * Its bytes are stored once, under a generation that is never used again, so removing them cannot
 * hit the same bytes sent anew.
 */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "feed/attachment.h"

enum {
    CHUNK_SIZE_MAX = 4 << 20,
    CHUNKS_MAX = 10000, /* in a file */
    FILE_PATH_MAX = 1024,
    FILE_TYPE_MAX = 255,
    VERSIONS_KEPT = 100, /* besides those that were attached */
    LEAST_CHARGE = 1024, /* to the quota, for a chunk or a version */
    HEAD_SIZE = 16,      /* the first bytes, which tell a picture */

    /* These are part of the stored format. */
    CHANGE_FILES = 18,
    HASH_SIZE = 32,
    PACKED_CHUNK_SIZE = 48, /* its hash, generation and size */
};

/* What is kept of a version. These numbers, and the next, are part of the stored format. */
enum view_of_file {
    VIEW_ORIGINAL = 0,
    VIEW_CLEAN = 1, /* a picture, upright and without its metadata */
    VIEW_THUMBNAIL = 2,
};

enum picture_state {
    PICTURE_NONE = 0,
    PICTURE_PENDING = 1,
    PICTURE_READY = 2,
    PICTURE_REFUSED = 3,
};

struct hash_text {
    char hex[2 * HASH_SIZE + 1];
};

struct chunk {
    struct hash_text hash;
    int64_t generation;
    int64_t size;
};

struct hash_text hash_of(const void *bytes, size_t size);
bool hash_parse(const char *text, struct hash_text *hash);

/* It gives the chunk's shard, as a user's number does. */
int64_t hash_number(const struct hash_text *hash);

struct chunk chunk_unpack(const struct buf *packed, size_t index);

/* Adds the hashes of the field "chunks", with nothing between them. */
bool chunks_read(const json_t *object, struct buf *hashes, struct error *error);
bool file_path_check(const char *path, struct error *error);
bool file_type_check(const char *type, struct error *error);

/* One version, or a deleted file. It borrows its strings. */
struct file {
    int64_t id;
    int64_t version;
    int64_t changed; /* ids of commits */
    int64_t created;
    int64_t conflict_of;
    const char *path;
    const char *type; /* NULL once it is deleted */
    int64_t size;
    enum picture_state picture;
    int64_t width;
    int64_t height;
};

/* Its URLs are yet to be signed. */
void file_render(const struct file *file, int64_t owner, struct buf *out);

/* The type to serve it with, which no browser runs. Only media and plain text show in place. */
const char *type_to_serve(const char *type, bool *is_inline);

enum range_kind {
    RANGE_WHOLE,
    RANGE_PART,
    RANGE_OUTSIDE,
};

/* A header that is not one range of bytes asks for the whole, as HTTP allows. It may be NULL. */
enum range_kind range_read(const char *header, int64_t size, int64_t *start, int64_t *end);

const struct error *no_such_file(void);
