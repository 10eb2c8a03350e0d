#include "feed/shard_plan.h"
#include "unit.h"

enum {
    NODES_MAX = 12
};

static int count_held(const uint8_t *map, int node)
{
    int count = 0;
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        count += map[shard] == node;
    return count;
}

static int plan(uint8_t *map, const int64_t *weights, int node_count, int donor)
{
    uint8_t before[SHARD_COUNT];
    memcpy(before, map, sizeof before);
    shard_plan(map, weights, node_count, donor);
    int moved = 0;
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        moved += map[shard] != before[shard];
    return moved;
}

TEST(a_new_server_takes_its_share_and_nothing_else_moves)
{
    uint8_t map[SHARD_COUNT] = {0};
    int64_t weights[NODES_MAX] = {1};
    for (int count = 2; count <= NODES_MAX; count++) {
        weights[count - 1] = 1;
        assert_int_equal(plan(map, weights, count, SHARD_PLAN_ANY_DONOR), SHARD_COUNT / count);
        assert_int_equal(count_held(map, count - 1), SHARD_COUNT / count);
    }
}

TEST(any_weights_are_met_within_a_shard_and_then_nothing_moves)
{
    uint8_t map[SHARD_COUNT] = {0};
    for (int round = 0; round < 500; round++) {
        int64_t weights[NODES_MAX];
        int64_t total = 0;
        int held[NODES_MAX];
        for (int node = 0; node < NODES_MAX; node++) {
            total += weights[node] = below(5) + (node == 0);
            held[node] = count_held(map, node);
        }
        int moved = plan(map, weights, NODES_MAX, SHARD_PLAN_ANY_DONOR);
        for (int node = 0; node < NODES_MAX; node++) {
            int now = count_held(map, node);
            assert_true(labs(now * total - weights[node] * SHARD_COUNT) < total);
            moved -= now > held[node] ? now - held[node] : 0;
        }
        assert_int_equal(moved, 0); /* no server has both given and taken */
        assert_int_equal(plan(map, weights, NODES_MAX, SHARD_PLAN_ANY_DONOR), 0);
    }
}

TEST(a_leaver_is_emptied_even_where_the_rest_is_uneven)
{
    uint8_t map[SHARD_COUNT] = {0};
    memset(map, 1, 10);
    assert_int_equal(plan(map, (int64_t[]){1, 0, 1}, 3, 1), 10);
    assert_int_equal(count_held(map, 2), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_server_takes_its_share_and_nothing_else_moves),
        cmocka_unit_test(any_weights_are_met_within_a_shard_and_then_nothing_moves),
        cmocka_unit_test(a_leaver_is_emptied_even_where_the_rest_is_uneven),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
