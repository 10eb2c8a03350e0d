/* Reads a file of any form, and turns its rows into objects with feedd's own fields. */
#pragma once

#include "feedctl/import/columns.h"
#include "feedctl/import/entry.h"

struct reader_row {
    int64_t line;
    const struct row_type *type;
    json_t *fields;       /* their values are not checked yet */
    const char *dates[2]; /* the fields that hold a date, as text in the file's own spelling */
    size_t date_count;
    bool has_ended; /* it is marked as deleted, or as not in force */
    bool is_deleted;
};

/* The owner sets the first two, and leaves the rest zero. */
struct reader {
    struct dialect dialect;
    json_t *columns; /* an object that gets each column's field, or null if it is left out */

    const struct row_type *matched; /* the type for which `fields` has a table's columns */
    const struct field *fields[ENTRY_COLUMNS_MAX];
    bool listed[ENTRY_COLUMNS_MAX]; /* in `columns` */
    bool maps_seen[COLUMN_MAPS_MAX];
};

/* Reads the whole file. */
bool reader_run(struct reader *reader, const struct file_io *io, struct error *error);

/* For `io`: turns an entry into a row, whose fields the caller frees, or says why it is bad. */
bool reader_map(struct reader *reader, const struct file_entry *entry, struct reader_row *row,
                struct error *cause);
