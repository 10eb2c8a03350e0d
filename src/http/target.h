/* The path and query of a request, split and then decoded, so that %2F or %26 stays in its part. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

enum {
    TARGET_SIZE_MAX = 48 * 1024, /* a hundred of the longest user ids, with every byte escaped */
    TARGET_SEGMENTS_MAX = 8,
    TARGET_PARAMETERS_MAX = 128,
};

struct parameter {
    const char *name;
    const char *value;
};

struct target {
    size_t segment_count;
    const char *segments[TARGET_SEGMENTS_MAX];
    size_t parameter_count;
    struct parameter parameters[TARGET_PARAMETERS_MAX];
};

/* Works in place: `text` has `size` bytes and a NUL, and `target` points into it. */
bool target_parse(struct target *target, char *text, size_t size, struct error *error);

/* The first value of a parameter, or NULL. */
const char *target_value(const struct target *target, const char *name);

/* Whether each parameter is among `names`, such as "user id*", where * allows it more than once. */
bool target_check_parameters(const struct target *target, const char *names, struct error *error);
