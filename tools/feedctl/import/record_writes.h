/* Writes the records that are not posts, by the routines that the API uses. */
#pragma once

#include "feedctl/import/importer.h"
#include "feedctl/import/record.h"

struct record_tally {
    int64_t added;
    int64_t known;  /* set before, by a user or an import, or ruled out by a block */
    int64_t erased; /* they name an erased user */
    int64_t unmatched;
};

/* Works through the records that were staged under `pass`. */
bool record_writes_run(struct importer *importer, int64_t pass, struct record_tally *tally,
                       struct error *error);
