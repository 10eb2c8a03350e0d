/* Written by `tools/bench --only sweep --fit`. */
#include "feed/cost.h"

/* clang-format off */
const double cost_prices[WORK_KINDS] = {
    [WORK_TICK] = 594,
    [WORK_PAGE] = 15.4,
    [WORK_PAGE_BATCH] = 150,
    [WORK_TIMELINE_ID] = 0.0096,
    [WORK_PULL] = 0.049,
    [WORK_LOAD] = 69.3,
    [WORK_REBUILD] = 2600,
    [WORK_POST] = 117,
    [WORK_POST_BATCH] = 1610,
    [WORK_WAKE] = 6420,
    [WORK_KEEP] = 1.97,
    [WORK_JOB] = 42.1,
    [WORK_JOB_BATCH] = 3270,
    [WORK_DELIVERY] = 3.39,
    [WORK_APPEND] = 2.71,
};
/* clang-format on */
