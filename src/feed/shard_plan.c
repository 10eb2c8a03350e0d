#include "feed/shard_plan.h"

#include <stdbool.h>

/* Shares are rounded down, and the shards left over stay where they are if they can. */
static void find_quotas(const int *held, const int64_t *weights, int node_count, int *quotas)
{
    int64_t total = 0;
    for (int node = 0; node < node_count; node++)
        total += weights[node];
    int64_t claims[SHARD_COUNT] = {0};
    int left_over = SHARD_COUNT;
    for (int node = 0; node < node_count; node++) {
        quotas[node] = (int)(weights[node] * SHARD_COUNT / total);
        left_over -= quotas[node];
        int64_t remainder = weights[node] * SHARD_COUNT % total;
        bool has_one_more = remainder > 0 && held[node] > quotas[node];
        claims[node] = remainder + (has_one_more ? total : 0);
    }
    for (; left_over > 0; left_over--) {
        int first = 0;
        for (int node = 1; node < node_count; node++)
            if (claims[node] > claims[first])
                first = node;
        quotas[first]++;
        claims[first] = 0;
    }
}

void shard_plan(uint8_t node_of_shard[SHARD_COUNT], const int64_t *weights, int node_count,
                int donor)
{
    int held[SHARD_COUNT] = {0};
    int quotas[SHARD_COUNT] = {0};
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        held[node_of_shard[shard]]++;
    find_quotas(held, weights, node_count, quotas);

    for (int shard = SHARD_COUNT - 1; shard >= 0; shard--) {
        int owner = node_of_shard[shard];
        if (held[owner] <= quotas[owner] || (donor != SHARD_PLAN_ANY_DONOR && owner != donor))
            continue;
        int neediest = 0;
        for (int node = 1; node < node_count; node++)
            if (quotas[node] - held[node] > quotas[neediest] - held[neediest])
                neediest = node;
        node_of_shard[shard] = (uint8_t)neediest;
        held[owner]--;
        held[neediest]++;
    }
}
