#include "feed/quota.h"

enum {
    MINUTE_US = 60 * 1000 * 1000
};

int64_t quota_spend(int64_t *full_at_us, int64_t now_us, int64_t per_minute)
{
    int64_t after = (*full_at_us > now_us ? *full_at_us : now_us) + MINUTE_US / per_minute;
    if (after > now_us + MINUTE_US)
        return after - (now_us + MINUTE_US);
    *full_at_us = after;
    return 0;
}
