/* Finds the posts that an import's replies, reposts and likes name. */
#pragma once

#include "feedctl/import/importer.h"

/* The names of one page. It starts as zero, and its owner frees `unknown`. */
struct links {
    struct post_name *names[2 * STAGING_PAGE];
    size_t count;
    struct numbers unknown; /* sorted: the ids that no post has */
};

static inline void links_add(struct links *links, struct post_name *name)
{
    if (post_name_is_given(name))
        links->names[links->count++] = name;
}

/*
 * Sets each name's id to that of the post that it stands for, in the file or stored, which for a
 * plain repost is its original. A key that names no post gets 0, and an unknown id stays.
 */
bool links_resolve(struct importer *importer, struct links *links, struct error *error);
