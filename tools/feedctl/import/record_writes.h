/* Writes the records that are not posts, by the routines that the API uses. */
#pragma once

#include "feedctl/import/importer.h"

/* Works through the records that were staged under `pass`. */
bool record_writes_run(struct importer *importer, int64_t pass, struct error *error);
