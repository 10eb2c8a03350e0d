/* Reads JSON Lines, a series of objects, or the items of one JSON array of any length. */
#pragma once

#include "feedctl/import/entry.h"

/* Whether a file whose first line with any text is this one holds JSON. */
bool json_file_starts_with(const struct line *line);

/* Reads the file from that line on, for as long as `io` gives lines. */
bool json_file_read(const struct file_io *io, struct line first, struct error *error);
