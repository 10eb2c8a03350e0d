/* A growing run of bytes. Zero is an empty one; buf_fini() frees it. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct buf {
    char *data; /* has a NUL after it, once anything has been added */
    size_t size;
    size_t capacity;
};

void buf_add_be64(struct buf *buf, int64_t value);
void buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes room for `size` more bytes, so that adding them allocates nothing. */
void buf_reserve(struct buf *buf, size_t size);
void buf_fini(struct buf *buf);

/* These two are inline, since a page is made of a hundred short pieces of known size. */
static inline void buf_add(struct buf *buf, const void *data, size_t size)
{
    if (buf->size + size >= buf->capacity)
        buf_reserve(buf, size);
    char *end = buf->data + buf->size;
    buf->size += size;
    if (size > 0)
        memcpy(end, data, size);
    end[size] = '\0';
}

static inline void buf_add_string(struct buf *buf, const char *string)
{
    buf_add(buf, string, strlen(string));
}

/* Numbers are big-endian wherever they are packed: in Redis, PostgreSQL, NATS and cursors. */
static inline int64_t be64_load(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return (int64_t)be64toh(value);
}

static inline void be64_store(void *bytes, int64_t value)
{
    uint64_t packed = htobe64((uint64_t)value);
    memcpy(bytes, &packed, sizeof packed);
}
