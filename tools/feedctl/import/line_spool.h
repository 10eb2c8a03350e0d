/* Checked lines, kept with their numbers for a later pass. */
#pragma once

#include "feedctl/import/line.h"
#include "feedctl/import/spool.h"

/* Zero is an empty one. */
struct line_spool {
    struct spool spool;
    struct spool_reader reader;
    struct buf record;
    int64_t count;
    int64_t taken;
};

/* `tag` is any number that the caller wants back with the line. */
bool line_spool_add(struct line_spool *lines, const struct line *line, int64_t tag,
                    struct error *error);

static inline bool line_spool_has_more(const struct line_spool *lines)
{
    return lines->taken < lines->count;
}

/* Once all are added. The line lasts until the next call. */
bool line_spool_take(struct line_spool *lines, struct line *line, int64_t *tag,
                     struct error *error);
void line_spool_fini(struct line_spool *lines);
