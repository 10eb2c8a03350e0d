/* What a user's token allows. */
#pragma once

#include <stdbool.h>

enum scope {
    SCOPE_READ = 1 << 0,
    SCOPE_REACT = 1 << 1,
    SCOPE_GRAPH = 1 << 2,
    SCOPE_POST = 1 << 3,
    SCOPE_MODERATE = 1 << 4,
    SCOPE_MESSAGE = 1 << 5,
    SCOPE_FILES = 1 << 6,
    SCOPE_LINKS = 1 << 7,
    SCOPE_ALL = (1 << 8) - 1,
};

#define SCOPE_NAMES "read, react, graph, post, message, files, links and moderate"

/* Reads words between spaces or commas. False if one is unknown; `scopes` then holds the known
 * ones. */
bool scope_parse(const char *list, unsigned *scopes);
const char *scope_name(enum scope scope);
