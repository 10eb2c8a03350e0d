/* Works out from the top of a table where its rows start and how they are set out. Pure. */
#pragma once

#include "feedctl/import/columns.h"

enum {
    LAYOUT_LINES = 100 /* how many are looked at */
};

struct layout {
    size_t skipped; /* the lines of the title and the header, which is the last of them */
    bool inferred;  /* they are known only by being words above numbers */
    char separator;
    struct columns columns;
    bool numeric; /* most ids are numbers */
};

/*
 * `lines` are the first that are neither comments nor empty, at most LAYOUT_LINES. Fails where a
 * line may be a follow as well as a title or a header, and says how to remove the doubt.
 */
bool layout_find(struct layout *layout, const struct dialect *dialect, const struct line *lines,
                 size_t count, struct error *error);
