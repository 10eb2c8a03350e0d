/* Allocation that cannot fail: running out of memory ends the process. */
#pragma once

#include <stddef.h>

void *lio_check(void *memory);
void *lio_zalloc(size_t size);
char *lio_strdup(const char *string); /* NULL gives NULL */
