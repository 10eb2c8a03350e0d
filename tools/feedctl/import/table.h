/* Reads a table, such as a CSV file or an edge list, in the forms that people have. Pure. */
#pragma once

#include "feedctl/import/columns.h"
#include "feedctl/import/entry.h"

struct table;

/* `dialect` must outlive it. */
struct table *table_new(const struct dialect *dialect, struct entry_sink sink);
void table_free(struct table *table);

/*
 * Takes the next line, and then the end of the file. The first lines are held back until they show
 * the layout. After a failure, only table_free() may be called.
 */
bool table_add(struct table *table, const struct line *line, struct error *error);
bool table_end(struct table *table, struct error *error);
