/* A line of a table, cut into fields by libcsv. Pure. */
#pragma once

#include "base/buf.h"
#include "feedctl/import/source.h"

/* The separator ' ' stands for any run of spaces and tabs. */
#define ROW_SEPARATORS ",;\t| "

enum row_end {
    ROW_WHOLE,
    ROW_STRAY_QUOTE, /* the fields before the quote are there */
    ROW_OPEN_QUOTE,  /* likewise; its last field may go on in the next line */
};

/* Zero is an empty row. It can be split into again and again; row_fini() frees it. */
struct row {
    size_t count;
    enum row_end end;
    char separator;
    bool keeps_blanks; /* around fields that have no quotes; the owner sets it */
    const char **fields;
    struct buf text; /* of the fields, each with a NUL after it */
};

/* The separator that ends the line's first field. */
char row_first_separator(const struct line *line);

/* Drops quotes and the blanks around fields. */
void row_split(struct row *row, const struct line *line, char separator);
void row_fini(struct row *row);

/* A field from 0, which lasts until the next split. It is "" if the row is too short. */
static inline const char *row_field(const struct row *row, size_t column)
{
    return column < row->count ? row->fields[column] : "";
}
