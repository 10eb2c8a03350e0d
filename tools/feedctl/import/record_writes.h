/* Writes the records that are not posts, by the routines that the API uses. */
#pragma once

#include "feedctl/import/importer.h"

/* Works through every pass. That of the posts goes to importer_write(). */
bool record_writes_run(struct importer *importer, struct error *error);
