/* Written by `benchmark/tune.py fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 120,
    [WORK_PAGE] = 18,
    [WORK_PAGE_BATCH] = 40,
    [WORK_TIMELINE_ID] = 0.005,
    [WORK_PULL] = 0.05,
    [WORK_LOAD] = 40,
    [WORK_REBUILD] = 1000,
    [WORK_POST] = 60,
    [WORK_POST_BATCH] = 600,
    [WORK_KEEP] = 1,
    [WORK_JOB] = 40,
    [WORK_JOB_BATCH] = 600,
    [WORK_DELIVERY] = 1,
    [WORK_APPEND] = 1.5,
};
/* clang-format on */
