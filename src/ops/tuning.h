/* Estimates the workload, predicts the cost of each threshold, and chooses one. */
#pragma once

#include <jansson.h>

#include "ops/workload.h"

enum {
    TUNING_NAMED_MAX = 32, /* with the ladder and the present threshold, within COST_BANDS_MAX */
    TUNING_QUERY_TIMEOUT_MS = 600000,
};

struct tuning {
    struct workload_request request;
    struct workload_estimate estimate;
    int64_t delivery_ms;  /* the bound */
    struct numbers named; /* sorted thresholds that are shown even where they make no difference */

    struct cost curve[COST_BANDS_MAX];
    size_t count;
    size_t present; /* an index in the curve, like `chosen` */
    size_t chosen;  /* it means nothing without enough traffic */
};

/* It assumes nothing. Before the study, the caller may change `request`, the bound and `named`. */
struct tuning *tuning_new(const struct live_settings *live);
void tuning_free(struct tuning *tuning);

void tuning_study(struct ops *ops, const struct live_settings *live, struct tuning *tuning,
                  done_fn *done, void *context);

/* tuning_json.c. The source of an input is "given", "observed" or "assumed". */
json_t *tuning_to_json(const struct tuning *tuning);
const char *tuning_source_of(int64_t given);
const char *tuning_source_of_readers(const struct tuning *tuning);
