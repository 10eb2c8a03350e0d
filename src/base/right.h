/* What a server key may do. */
#pragma once

#include <stddef.h>

enum right {
    RIGHT_READ = 1 << 0,
    RIGHT_WRITE = 1 << 1,
    RIGHT_MODERATE = 1 << 2,
    RIGHT_ADMINISTER = 1 << 3,
    RIGHT_ALL = (1 << 4) - 1,
};

/* That of the first of them. */
const char *right_name(unsigned rights);

/* 0 if the word names none. */
unsigned right_of(const char *word, size_t size);
