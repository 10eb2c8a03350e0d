/* Reads a table, such as a CSV file or an edge list, in the forms that people have. */
#pragma once

#include "feedctl/import/columns.h"
#include "feedctl/import/entry.h"

/* Reads the file from that line on, for as long as `io` gives lines. */
bool table_read(const struct dialect *dialect, const struct file_io *io, struct line line,
                struct error *error);
