/* What passes between the reader of one form of file and its owner. */
#pragma once

#include <jansson.h>

#include "feedctl/import/row.h"

enum {
    ENTRY_COLUMNS_MAX = 2000
};

/* A row of a table, or a JSON object, under the file's own names. It lasts for one call. */
struct file_entry {
    int64_t line;
    const char *const *names; /* for a table, the same pointer each time */
    size_t count;
    const struct row *row; /* of a table; or else */
    json_t *object;
    bool has_numeric_ids; /* most user ids at the top of the table are numbers */
};

/* Lines come as from source_next(). The next two return false, with an error, to end the reading.
 */
struct file_io {
    bool (*next_line)(void *context, struct line *line, struct error *error);
    bool (*entry)(void *context, const struct file_entry *entry, struct error *error);
    bool (*bad_line)(void *context, int64_t line, const struct error *cause, struct error *error);
    void (*note)(int64_t line, const char *text); /* on a line that seems to be a title */
    void *context;
};
