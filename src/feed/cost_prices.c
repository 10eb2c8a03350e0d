/* Written by `tools/bench --only sweep --fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 533,
    [WORK_PAGE] = 21.7,
    [WORK_PAGE_BATCH] = 81.2,
    [WORK_TIMELINE_ID] = 0.00956,
    [WORK_PULL] = 0.0596,
    [WORK_LOAD] = 36,
    [WORK_REBUILD] = 1230,
    [WORK_POST] = 45.6,
    [WORK_POST_BATCH] = 2030,
    [WORK_WAKE] = 4670,
    [WORK_KEEP] = 1.89,
    [WORK_JOB] = 30.6,
    [WORK_JOB_BATCH] = 1660,
    [WORK_DELIVERY] = 1.16,
    [WORK_APPEND] = 1.8,
};
/* clang-format on */
