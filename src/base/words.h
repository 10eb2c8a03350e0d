/* A short list of different words, which is a plain value: it can be copied and compared whole. */
#pragma once

#include <stddef.h>

#include "base/status.h"

enum {
    WORDS_SIZE = 256,
    WORDS_MAX = 32,
};

/* The words have commas between them, and zeros after them. None needs an escape in JSON. */
struct words {
    char text[WORDS_SIZE];
};

/* Takes words between commas or spaces. After a failure, which calls them `name`, it is as it was.
 */
bool words_parse(const char *name, const char *text, struct words *words, struct error *error);

struct word {
    const char *text;
    size_t size;
};

/* The first for a `word` that is zero. After the last it gives false. */
bool words_next(const struct words *words, struct word *word);

/* Its index, or -1. */
int words_find(const struct words *words, struct word word);
