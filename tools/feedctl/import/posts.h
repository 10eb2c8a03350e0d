/* Checks the posts of a file against what is stored, and stages those that are new. */
#pragma once

#include "feedctl/import/importer.h"

/* It writes nothing that a user could see. */
bool posts_prepare(struct importer *importer, struct error *error);
