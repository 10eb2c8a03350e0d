#include "mem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *lio_check(void *memory)
{
    if (memory == NULL) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *lio_zalloc(size_t size)
{
    return lio_check(calloc(1, size));
}

char *lio_strdup(const char *string)
{
    return string != NULL ? lio_check(strdup(string)) : NULL;
}
