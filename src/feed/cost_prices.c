/* Written by `tools/bench --only sweep --fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 753,
    [WORK_PAGE] = 21,
    [WORK_PAGE_BATCH] = 80.6,
    [WORK_TIMELINE_ID] = 0.00965,
    [WORK_PULL] = 0.0529,
    [WORK_LOAD] = 41.8,
    [WORK_REBUILD] = 1400,
    [WORK_POST] = 45.5,
    [WORK_POST_BATCH] = 1420,
    [WORK_WAKE] = 4560,
    [WORK_KEEP] = 1.85,
    [WORK_JOB] = 38.8,
    [WORK_JOB_BATCH] = 1950,
    [WORK_DELIVERY] = 1.44,
    [WORK_APPEND] = 1.81,
};
/* clang-format on */
