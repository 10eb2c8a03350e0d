/* One line of a file that is imported. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

enum {
    LINE_SIZE_MAX = 256 * 1024 /* the largest post fits, even with every character escaped */
};

/* The text has no line end and is only borrowed. It may hold any bytes until line_check(). */
struct line {
    int64_t number; /* from 1 */
    const char *text;
    size_t size;
};

/* Whether the line is UTF-8 text of at most LINE_SIZE_MAX bytes. */
bool line_check(const struct line *line, struct error *error);

/* How many spaces and tabs the line starts with. */
size_t line_indent(const struct line *line);

static inline bool line_is_blank(const struct line *line)
{
    return line_indent(line) == line->size && line->size <= LINE_SIZE_MAX;
}
