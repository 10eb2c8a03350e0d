/* Sorts any number of short records by their bytes, in a set amount of memory. */
#pragma once

#include "feedctl/import/spool.h"

enum {
    SORTER_RECORD_MAX = 255
};

struct sorter;

struct sorter *sorter_new(size_t memory);
void sorter_free(struct sorter *sorter);

/* Only before the first sorter_rewind(). */
bool sorter_add(struct sorter *sorter, const void *record, size_t size, struct error *error);

/* Goes to the lowest record, or on to the next. */
bool sorter_rewind(struct sorter *sorter, struct error *error);
bool sorter_advance(struct sorter *sorter, struct error *error);

/* The record that it is at, which lasts until it moves. NULL after the last. */
const struct record *sorter_current(const struct sorter *sorter);
