/* The lines of a file or of standard input, unpacked if it is gzip and turned into UTF-8. */
#pragma once

#include "feedctl/import/line.h"

struct source;

/* "-" is standard input. `encoding` is a name that iconv knows, or NULL. NULL on failure. */
struct source *source_open(const char *path, const char *encoding, struct error *error);
void source_close(struct source *source);

/*
 * Reads a line, which lasts until the next call. LF, CRLF and CR end one, and a byte-order mark is
 * dropped. A line that is too long is cut, but stays too long for line_check().
 *
 * False at the end of the file, and on a failure: only then is `error` filled in.
 */
bool source_next(struct source *source, struct line *line, struct error *error);
