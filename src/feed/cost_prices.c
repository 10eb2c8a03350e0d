/* Written by `tools/bench --only sweep --fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 382,
    [WORK_PAGE] = 21.3,
    [WORK_PAGE_BATCH] = 113,
    [WORK_TIMELINE_ID] = 0.00969,
    [WORK_PULL] = 0.0509,
    [WORK_LOAD] = 41,
    [WORK_REBUILD] = 2600,
    [WORK_POST] = 55.2,
    [WORK_POST_BATCH] = 806,
    [WORK_WAKE] = 4330,
    [WORK_KEEP] = 1.88,
    [WORK_JOB] = 39.6,
    [WORK_JOB_BATCH] = 2890,
    [WORK_DELIVERY] = 3.26,
    [WORK_APPEND] = 2.69,
};
/* clang-format on */
