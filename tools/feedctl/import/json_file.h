/* Reads JSON Lines, or the items of one JSON array of any length. Pure. */
#pragma once

#include "feedctl/import/entry.h"

/* clang-format off */
enum json_form {FORM_UNKNOWN, FORM_LINES, FORM_SERIES, FORM_ARRAY};
enum json_next {NEXT_FIRST, NEXT_ITEM, NEXT_COMMA, NEXT_END};
/* clang-format on */

/* The owner sets the sink, and frees `item` at the end. */
struct json_file {
    struct entry_sink sink;
    enum json_form form;
    enum json_next expected; /* in an array */
    struct buf item;
    int64_t item_line;
    int64_t items;
    int64_t depth;
    bool in_string;
    bool escaped;
};

/* Whether a file whose first line with any text is this one holds JSON. */
bool json_file_starts_with(const struct line *line);

bool json_file_add(struct json_file *file, const struct line *line, struct error *error);
bool json_file_end(struct json_file *file, struct error *error);
