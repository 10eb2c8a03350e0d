/* Finds the posts that an import's replies, reposts and likes name. */
#pragma once

#include "feedctl/import/importer.h"

/*
 * Sets each name's id to that of the post that it stands for, in the file or stored, which for a
 * plain repost is its original. A key that names no post gets 0; an id that names none stays, and
 * is added to the sorted `unknown`. It uses up the array.
 */
bool links_resolve(struct importer *importer, struct post_name **names, size_t count,
                   struct numbers *unknown, struct error *error);
