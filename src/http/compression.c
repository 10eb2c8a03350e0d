/*
 * h2o's own filter sets up a new zlib stream for each answer, and keeps its output where
 * connections.c cannot count it. It also overlooks "gzip;q=1", and leaves Vary off a plain answer.
 */
#include "http/compression.h"

#include <h2o.h>
#include <libdeflate.h>

#include "base/mem.h"

enum {
    LEVEL = 1,
};

/* `parameters` is what follows a coding, such as " q=0.5". */
static bool has_zero_weight(h2o_iovec_t parameters)
{
    size_t size;
    h2o_iovec_t value = {0};
    const char *name = h2o_next_token(&parameters, ';', &size, &value);
    if (name == NULL || !h2o_lcstris(name, size, H2O_STRLIT("q")))
        return false;
    for (size_t i = 0; i < value.len; i++)
        if (value.base[i] >= '1' && value.base[i] <= '9')
            return false;
    return true;
}

bool compression_is_accepted(const char *value, size_t size)
{
    h2o_iovec_t list = h2o_iovec_init(value, size);
    for (const char *item; (item = h2o_next_token(&list, ',', &size, NULL)) != NULL;) {
        h2o_iovec_t rest = h2o_iovec_init(item, size);
        const char *coding = h2o_next_token(&rest, ';', &size, NULL);
        if (coding != NULL && h2o_lcstris(coding, size, H2O_STRLIT("gzip")))
            return !has_zero_weight(rest);
    }
    return false;
}

bool compression_apply(struct compression *compression, struct buf *body)
{
    if (compression->gzip == NULL)
        compression->gzip = mem_check(libdeflate_alloc_compressor(LEVEL));
    char *packed = mem_check(malloc(body->size));
    size_t size =
        libdeflate_gzip_compress(compression->gzip, body->data, body->size, packed, body->size - 1);
    if (size > 0) {
        /* A copy, so that an unread answer holds no more memory than it is counted for. */
        buf_fini(body);
        buf_add(body, packed, size);
    }
    free(packed);
    return size > 0;
}

void compression_fini(struct compression *compression)
{
    libdeflate_free_compressor(compression->gzip);
}
