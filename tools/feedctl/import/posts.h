/* Checks the posts of a file against what is stored, and stages those that are new. */
#pragma once

#include "feedctl/import/importer.h"

struct post_tally {
    int64_t added;
    int64_t known;
    int64_t deleted;
    int64_t repeated;
    int64_t future;
    int64_t undated;
    int64_t unmatched; /* links to a key that names no post */
};

/* `pass_number` is that under which they were staged. It writes nothing that a user could see. */
bool posts_prepare(struct importer *importer, int64_t pass_number, struct post_tally *tally,
                   struct error *error);
