/* Written by `tools/bench --only sweep --fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 533,
    [WORK_PAGE] = 14.1,
    [WORK_PAGE_BATCH] = 60.2,
    [WORK_TIMELINE_ID] = 0.00954,
    [WORK_PULL] = 0.0486,
    [WORK_LOAD] = 47.5,
    [WORK_REBUILD] = 1130,
    [WORK_POST] = 44.1,
    [WORK_POST_BATCH] = 720,
    [WORK_WAKE] = 2190,
    [WORK_KEEP] = 1.87,
    [WORK_JOB] = 34.4,
    [WORK_JOB_BATCH] = 1220,
    [WORK_DELIVERY] = 0.969,
    [WORK_APPEND] = 1.45,
};
/* clang-format on */
