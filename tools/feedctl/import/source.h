/* The lines of a file or of standard input, unpacked if it is gzip and turned into UTF-8. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/status.h"

enum {
    LINE_SIZE_MAX = 256 * 1024 /* the largest post fits, even with every character escaped */
};

/* The text is borrowed, with a NUL for its line end. It may hold any bytes until line_check(). */
struct line {
    int64_t number; /* from 1 */
    const char *text;
    size_t size;
    bool is_rest; /* a further piece of a line that is too long */
    char gap[6];  /* the line end, and any byte-order mark, between the last line and this */
};

/* Whether the line is UTF-8 text of at most LINE_SIZE_MAX bytes. */
bool line_check(const struct line *line, struct error *error);

static inline bool line_is_made_of(const struct line *line, const char *characters)
{
    return strspn(line->text, characters) == line->size && line->size <= LINE_SIZE_MAX;
}

struct source;

/* "-" is standard input. `encoding` is a name that iconv knows, or NULL. NULL on failure. */
struct source *source_open(const char *path, const char *encoding, struct error *error);
void source_close(struct source *source);

/*
 * Reads a line, which lasts until the next call. LF, CRLF and CR end one, and a byte-order mark is
 * dropped. A line that is too long comes in pieces, of which the first is too long for
 * line_check().
 *
 * False at the end of the file, and on a failure: only then is `error`, which must be zero, set.
 */
bool source_next(struct source *source, struct line *line, struct error *error);
