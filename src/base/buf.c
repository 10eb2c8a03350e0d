#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"

void buf_reserve(struct buf *buf, size_t size)
{
    size_t needed = buf->size + size + 1;
    if (needed <= buf->capacity)
        return;
    buf->capacity = needed > 2 * buf->capacity ? needed : 2 * buf->capacity;
    buf->data = mem_resize(buf->data, buf->capacity, 1);
    buf->data[buf->size] = '\0';
}

void buf_add_be64(struct buf *buf, int64_t value)
{
    char bytes[sizeof value];
    be64_store(bytes, value);
    buf_add(buf, bytes, sizeof bytes);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    buf_add(buf, mem_check(size >= 0 ? text : NULL), (size_t)size);
    free(text);
}

void buf_fini(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
