/* A field that a part adds to the "user" record of exports and imports. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

struct store;

struct user_field {
    const char *name;

    /* Sets the field in `record` if the user has one. `record` lives until `done`. */
    void (*load)(struct store *store, int64_t user, json_t *record, done_fn *done, void *context);

    /* These two run only for a record that has the field. An import checks all before it saves. */
    bool (*check)(const json_t *record, struct error *error);
    void (*save)(struct store *store, int64_t user, const json_t *record, done_fn *done,
                 void *context);
};
