#include "base/mem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *mem_check(void *memory)
{
    if (memory == NULL) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *mem_new(size_t size)
{
    return mem_new_array(1, size);
}

void *mem_new_array(size_t count, size_t size)
{
    return mem_check(calloc(count > 0 ? count : 1, size));
}

void *mem_resize(void *memory, size_t count, size_t size)
{
    return mem_check(reallocarray(memory, count > 0 ? count : 1, size));
}

void *mem_copy(const void *data, size_t size)
{
    char *copy = mem_check(malloc(size + 1));
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *mem_copy_string(const char *string)
{
    return string != NULL ? mem_check(strdup(string)) : NULL;
}
