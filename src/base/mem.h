/* Allocation. Running out of memory ends the process, so none of these returns NULL. */
#pragma once

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Zeroed memory, which the caller frees with free(). */
void *mem_new(size_t size) __attribute__((malloc, returns_nonnull));
void *mem_new_array(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

/* Like reallocarray(): what is added is not zeroed. */
void *mem_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* A copy with a NUL after it. */
void *mem_copy(const void *data, size_t size) __attribute__((malloc, returns_nonnull));

/* A copy of a string, or NULL for NULL. */
char *mem_copy_string(const char *string);

/* Passes on what another library has allocated. */
void *mem_check(void *memory) __attribute__((returns_nonnull));

/* Starts fetching memory that will soon be read. It need not all be there. */
static inline void mem_prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch((const char *)start + at);
}
