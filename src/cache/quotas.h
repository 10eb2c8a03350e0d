/* Each user's quota of requests in this process, in a table of fixed size that threads share. */
#pragma once

#include <stdint.h>

struct quotas;

struct quotas *quotas_new(void);
void quotas_free(struct quotas *quotas);

/* Spends one request. Returns 0, or how many microseconds to wait if none was left. */
int64_t quotas_spend(struct quotas *quotas, int64_t user, int64_t per_minute, int64_t now_us);
