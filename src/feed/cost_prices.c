/* Written by `tools/bench --only sweep --fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 455,
    [WORK_PAGE] = 12.6,
    [WORK_PAGE_BATCH] = 56.9,
    [WORK_TIMELINE_ID] = 0.00957,
    [WORK_PULL] = 0.0445,
    [WORK_LOAD] = 57.1,
    [WORK_REBUILD] = 1220,
    [WORK_POST] = 38,
    [WORK_POST_BATCH] = 585,
    [WORK_WAKE] = 1950,
    [WORK_KEEP] = 1.87,
    [WORK_JOB] = 30.2,
    [WORK_JOB_BATCH] = 1020,
    [WORK_DELIVERY] = 0.72,
    [WORK_APPEND] = 1.19,
};
/* clang-format on */
