/* Finds the lines that repeat an earlier one, by sorting their digests. */
#pragma once

#include "feedctl/import/post_line.h"
#include "feedctl/import/sorter.h"

struct repeats {
    struct sorter *digests;
    struct sorter *found;
};

struct repeat {
    int64_t first_line;
    int64_t earlier; /* how many lines before this one are the same; 0 for one that repeats none */
};

void repeats_init(struct repeats *repeats, size_t memory);
void repeats_fini(struct repeats *repeats);

/* Add every line, then find, then take every line in order. */
bool repeats_add(struct repeats *repeats, int64_t line, const struct post_line *post,
                 struct error *error);
bool repeats_find(struct repeats *repeats, struct error *error);
bool repeats_take(struct repeats *repeats, int64_t line, struct repeat *repeat,
                  struct error *error);
