/* Writes the records that are not posts, by the routines that the API uses. */
#pragma once

#include "feedctl/import/importer.h"
#include "feedctl/import/record_line.h"

struct record_tally {
    int64_t added;
    int64_t known;  /* set before, by a user or an import, or ruled out by a block */
    int64_t erased; /* they name an erased user */
    int64_t unmatched;
};

/* Works through lines that record_line_parse() has accepted. */
bool record_writes_run(struct importer *importer, struct line_spool *lines,
                       struct record_tally *tally, struct error *error);
