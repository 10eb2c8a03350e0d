/* The posts of a file, for `import posts` and `import records`. */
#pragma once

#include "feedctl/import/importer.h"
#include "feedctl/import/line_spool.h"
#include "feedctl/import/repeats.h"
#include "store/admin/import.h"

typedef bool post_parse_fn(struct post_line *post, const struct line *line, struct error *error);

struct post_import {
    struct importer *importer;
    post_parse_fn *parse;
    struct line_spool lines;
    struct line_spool linked; /* replies and reposts, for a second pass */
    struct repeats repeats;
    struct import_posts batch;
    struct pending_links *links; /* one for each post of a batch of that pass */

    int64_t counts[IMPORT_COLLIDES];
    int64_t repeated_keys;
    int64_t future;
    int64_t undated;
    int64_t unmatched; /* links to a key that names no post */
};

/* `parse` reads a line again that was added. */
void post_import_init(struct post_import *posts, struct importer *importer, post_parse_fn *parse);
void post_import_fini(struct post_import *posts);

bool post_import_add(struct post_import *posts, const struct line *line,
                     const struct post_line *post, struct error *error);
bool post_import_end_reading(struct post_import *posts, struct error *error);
bool post_import_write(struct post_import *posts, struct error *error);
