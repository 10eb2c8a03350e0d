/* What the words in the header of an edge list say about its columns. Pure. */
#pragma once

#include "feedctl/import/row.h"

/* Where the two users of a follow stand, from 0. */
struct columns {
    size_t follower;
    size_t followee;
};

/* Whether the row names both, as "followee,follower" and "when From_ID To_ID" do. */
bool columns_find(const struct row *header, struct columns *columns);

/*
 * For a header that does not name both. The first two columns are meant, unless it names one of
 * them elsewhere or starts with a column that numbers the rows. False if that leaves a doubt.
 */
bool columns_infer(const struct row *header, struct columns *columns);

/* Whether a field reads like the name of a column or a word of a title, rather than a user. */
bool columns_is_label(const char *field);
