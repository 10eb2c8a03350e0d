/* Numbers as people write them: 10_000, 10k, 1.5h, 256 MB. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

enum quantity_kind {
    QUANTITY_COUNT,
    QUANTITY_DURATION, /* in milliseconds */
    QUANTITY_SIZE,     /* in bytes */
    QUANTITY_RATE,     /* in events a day; without a unit it is written for a second */
};

struct quantity_range {
    enum quantity_kind kind;
    int64_t min; /* 0 or more */
    int64_t max;
};

/* `name` is what the error calls the value. After a failure `*value` is as it was. */
bool quantity_parse(const char *name, const char *text, struct quantity_range range, int64_t *value,
                    struct error *error);

struct quantity_text {
    char text[24];
};

/* A count in digits; a duration or a size in the largest unit that keeps it whole. */
struct quantity_text quantity_format(enum quantity_kind kind, int64_t value);
