/* The log of a run has a record for each answer. benchmark/traffic.py reads it. */
#pragma once

#include <stdint.h>

enum kind {
    KIND_PAGE,
    KIND_POST,
    KIND_SIGHTING,     /* of a post in its watcher's feed; it starts when the post did */
    KIND_FURTHER_PAGE, /* this and the rest occur only in visits */
    KIND_LIKE,
    KIND_REPLY,
    KIND_REPOST,
};

/* Times are those of clock_steady_us(). */
struct record {
    int64_t start_us; /* at a fixed rate, when the request was due, however late it left */
    int64_t end_us;
    int32_t kind;
    int32_t status;
};
