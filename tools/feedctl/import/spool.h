/*
 * Records kept in a temporary file under TMPDIR, so that an import's memory does not depend on the
 * size of its input. The file has no name, and so vanishes however the process ends.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/status.h"

/* Zero is an empty one; spool_fini() frees it. */
struct spool {
    FILE *file;
    int64_t size;
};

bool spool_add(struct spool *spool, const void *record, size_t size, struct error *error);

/* Makes what was added readable. */
bool spool_flush(struct spool *spool, struct error *error);
void spool_fini(struct spool *spool);

/* Reads the records between two sizes that the spool has had. Several can read at once. */
struct spool_reader {
    const struct spool *spool;
    int64_t at;
    int64_t end;
    struct buf block;
    size_t block_at;
};

/* Borrowed from its reader, until that reads again. */
struct record {
    const char *data;
    size_t size;
};

struct spool_reader spool_reader(const struct spool *spool, int64_t start, int64_t end);
void spool_reader_fini(struct spool_reader *reader);

/* Gives a record without data at the end. */
bool spool_read(struct spool_reader *reader, struct record *record, struct error *error);
