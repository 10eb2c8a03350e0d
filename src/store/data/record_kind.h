/* A type of record that a part adds to imports. The importer knows the names of its columns. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/status.h"

struct store;

struct record_kind {
    const char *name;

    /* Records of a lower pass are saved first. Within one, they go by time and then by line. */
    int pass;

    /* Times are in Unix milliseconds. An import checks all records before it saves any. */
    bool (*check)(const json_t *record, const uint8_t *hash_key, struct error *error);

    /* `record` lives until `done`. Calls in a row must take effect in their order.
     * `outcome` is an enum write_outcome. */
    void (*save)(struct store *store, const json_t *record, int *outcome, done_fn *done,
                 void *context);
};

enum {
    RECORD_KIND_PASSES = 2
};
