/* What `feedctl tune` has found, as text and as JSON. */
#pragma once

#include "tune_survey.h"

struct tuning {
    struct survey_request request;
    struct survey survey;
    int64_t delivery_ms; /* the bound */

    struct cost curve[COST_BANDS_MAX];
    size_t count;
    size_t present; /* places in the curve */
    size_t chosen;  /* it means nothing without enough traffic */
};

void tuning_print(const struct tuning *tuning);
json_t *tuning_to_json(const struct tuning *tuning);
