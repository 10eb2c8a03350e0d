/* Surveys the installation, predicts the cost of each threshold, and chooses one. */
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
    size_t present; /* places in the curve */
    size_t chosen;  /* it means nothing without enough traffic */
};

/* It observes everything. The caller may change `request`, the bound and `named` before the study.
 */
struct tuning *tuning_new(const struct live_settings *live);
void tuning_free(struct tuning *tuning);

bool tuning_study(struct ops *ops, const struct live_settings *live, struct tuning *tuning,
                  struct error *error);

/* tuning_json.c. The source of an input is "given", "observed" or "assumed". */
json_t *tuning_to_json(const struct tuning *tuning);
const char *tuning_source_of(int64_t given);
const char *tuning_source_of_readers(const struct tuning *tuning);
