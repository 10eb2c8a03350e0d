#pragma once

#include "http/route.h"

extern const struct route files_routes[];

handler_fn put_chunk, save_file, delete_file; /* write_files.c */
handler_fn get_files, get_file;               /* read_files.c; the variant asks for all versions */
handler_fn get_content;                       /* download.c */

/* The second segment of the path. */
bool request_file(const struct request *request, int64_t *id, struct error *error);

/* The number of a version, or 0 for a `text` that is NULL. */
bool version_parse(const char *field, const char *text, int64_t *version, struct error *error);

/* Adds one version to `out`. */
void read_file(struct store *store, int64_t owner, int64_t id, int64_t version, struct buf *out,
               done_fn *done, void *context);
