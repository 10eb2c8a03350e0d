/*
 * Whoever waits for a read. A read that loops asks before each round whether they still do, and the
 * store asks before and during a scan. Writes never ask, so they always finish.
 *
 * It must live until the read has ended. NULL stands for feedd's own work, which is always wanted.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

struct requester {
    int64_t user; /* whose share of the scans the read uses; 0 for the app itself */
    bool (*has_left)(const struct requester *requester);
};

/* NULL while the answer is wanted, else the error with which to end. */
static inline const struct error *requester_check(const struct requester *requester)
{
    static const struct error ended = {STATUS_UNAVAILABLE, "the request has ended; try again"};
    return requester != NULL && requester->has_left(requester) ? &ended : NULL;
}
