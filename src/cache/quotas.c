#include "cache/quotas.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/quota.h"

enum {
    BUCKETS = 16384,
    WAYS = 4,
    LOCKS = 64,
};

struct account {
    int64_t user;
    int64_t per_minute;
    int64_t full_at_us;
};

struct quotas {
    pthread_mutex_t locks[LOCKS];
    struct account buckets[BUCKETS][WAYS];
};

struct quotas *quotas_new(void)
{
    struct quotas *quotas = mem_new(sizeof *quotas);
    for (int i = 0; i < LOCKS; i++)
        pthread_mutex_init(&quotas->locks[i], NULL);
    return quotas;
}

void quotas_free(struct quotas *quotas)
{
    free(quotas);
}

/* The user's account, or else the one that owes least, since forgetting that forgives least. */
static struct account *place_for(struct account bucket[WAYS], int64_t user)
{
    struct account *lightest = bucket;
    for (struct account *account = bucket; account < bucket + WAYS; account++) {
        if (account->user == user)
            return account;
        if (account->full_at_us < lightest->full_at_us)
            lightest = account;
    }
    return lightest;
}

int64_t quotas_spend(struct quotas *quotas, int64_t user, int64_t per_minute, int64_t now_us)
{
    size_t bucket = (uint64_t)user % BUCKETS;
    pthread_mutex_lock(&quotas->locks[bucket % LOCKS]);
    struct account *account = place_for(quotas->buckets[bucket], user);
    if (account->user != user || account->per_minute != per_minute)
        *account = (struct account){.user = user, .per_minute = per_minute};
    int64_t wait_us = quota_spend(&account->full_at_us, now_us, per_minute);
    pthread_mutex_unlock(&quotas->locks[bucket % LOCKS]);
    return wait_us;
}
