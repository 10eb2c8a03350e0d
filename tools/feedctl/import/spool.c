#include "feedctl/import/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"

enum {
    BLOCK_SIZE = 16 * 1024
};

static const char *folder(void)
{
    const char *path = getenv("TMPDIR");
    return path != NULL && path[0] != '\0' ? path : P_tmpdir;
}

static bool fail(struct error *error)
{
    return error_set(error, STATUS_INTERNAL,
                     "cannot use a temporary file in %.200s: %s; TMPDIR names another folder",
                     folder(), strerror(errno));
}

static bool create(struct spool *spool, struct error *error)
{
    struct buf path = {0};
    buf_printf(&path, "%s/feedctl-XXXXXX", folder());
    int fd = mkstemp(path.data);
    if (fd >= 0) {
        unlink(path.data);
        spool->file = mem_check(fdopen(fd, "w"));
    }
    buf_fini(&path);
    return fd >= 0 || fail(error);
}

bool spool_add(struct spool *spool, const void *record, size_t size, struct error *error)
{
    if (spool->file == NULL && !create(spool, error))
        return false;
    uint32_t prefix = (uint32_t)size;
    if (fwrite(&prefix, sizeof prefix, 1, spool->file) != 1 ||
        fwrite(record, 1, size, spool->file) != size)
        return fail(error);
    spool->size += (int64_t)(sizeof prefix + size);
    return true;
}

bool spool_flush(struct spool *spool, struct error *error)
{
    return spool->file == NULL || fflush(spool->file) == 0 || fail(error);
}

void spool_fini(struct spool *spool)
{
    if (spool->file != NULL)
        fclose(spool->file);
    *spool = (struct spool){0};
}

struct spool_reader spool_reader(const struct spool *spool, int64_t start, int64_t end)
{
    return (struct spool_reader){.spool = spool, .at = start, .end = end};
}

void spool_reader_fini(struct spool_reader *reader)
{
    buf_fini(&reader->block);
}

/* Hands out the next `size` bytes, in one piece. NULL on failure. */
static const char *take(struct spool_reader *reader, size_t size, struct error *error)
{
    struct buf *block = &reader->block;
    if (reader->block_at + size > block->size) {
        size_t wanted = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block->size = reader->block_at = 0;
        buf_reserve(block, wanted);
        errno = EIO;
        ssize_t got = pread(fileno(reader->spool->file), block->data, wanted, reader->at);
        if (got < (ssize_t)size) {
            fail(error);
            return NULL;
        }
        block->size = (size_t)got;
    }
    reader->at += (int64_t)size;
    reader->block_at += size;
    return block->data + reader->block_at - size;
}

bool spool_read(struct spool_reader *reader, struct record *record, struct error *error)
{
    *record = (struct record){0};
    if (reader->at == reader->end)
        return true;
    uint32_t size;
    const char *prefix = take(reader, sizeof size, error);
    if (prefix == NULL)
        return false;
    memcpy(&size, prefix, sizeof size);
    *record = (struct record){take(reader, size, error), size};
    return record->data != NULL;
}
