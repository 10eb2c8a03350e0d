/* Written by `tools/bench --only sweep --fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 478,
    [WORK_PAGE] = 25.3,
    [WORK_PAGE_BATCH] = 75.5,
    [WORK_TIMELINE_ID] = 0.00967,
    [WORK_PULL] = 0.0567,
    [WORK_LOAD] = 29.7,
    [WORK_REBUILD] = 630,
    [WORK_POST] = 36.3,
    [WORK_POST_BATCH] = 847,
    [WORK_WAKE] = 3680,
    [WORK_KEEP] = 1.83,
    [WORK_JOB] = 34.8,
    [WORK_JOB_BATCH] = 2160,
    [WORK_DELIVERY] = 1.85,
    [WORK_APPEND] = 2.34,
};
/* clang-format on */
