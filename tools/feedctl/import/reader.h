/* Reads a file of any form, and turns its rows into objects with feedd's own fields. Pure. */
#pragma once

#include "feedctl/import/columns.h"
#include "feedctl/import/entry.h"

struct reader_row {
    int64_t line;
    const struct row_type *type;
    json_t *fields; /* their values are not checked yet, and dates are as the file spells them */
    bool has_ended; /* it is marked as deleted, or as not in force */
    bool is_deleted;
};

struct reader;

/* `dialect` must outlive it. */
struct reader *reader_new(const struct dialect *dialect, struct entry_sink sink);
void reader_free(struct reader *reader);

/* Takes the next line, and then the end of the file. After a failure it can only be freed. */
bool reader_add(struct reader *reader, const struct line *line, struct error *error);
bool reader_end(struct reader *reader, struct error *error);

/* For the sink: turns an entry into a row, whose fields the caller frees, or says why it is bad. */
bool reader_map(struct reader *reader, const struct file_entry *entry, struct reader_row *row,
                struct error *cause);

/* An object with the field that each column so far was read as, or null if it was left out. */
json_t *reader_columns(const struct reader *reader);
