#pragma once

#include <stdbool.h>
#include <stdint.h>

struct timestamp {
    char text[40];
};

/* Milliseconds since 1970 in RFC 3339, as 2026-01-02T03:04:05.678Z. */
struct timestamp timestamp_format(int64_t unix_ms);

/* The other way. It takes any number of decimals, and any offset from UTC. */
bool timestamp_parse(const char *text, int64_t *unix_ms);
