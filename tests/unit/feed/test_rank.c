#include "unit.h"

#include "feed/rank.h"

static const struct rank_weights weights = {
    .likes = 1, .replies = 2, .reposts = 4, .half_life_ms = 1000};

static double score(int64_t likes, int64_t replies, int64_t reposts, int64_t age_ms)
{
    return rank_score(&(struct counts){likes, replies, reposts}, age_ms, &weights);
}

TEST(each_count_has_its_weight)
{
    assert_true(score(1, 0, 0, 0) > score(0, 0, 0, 0));
    assert_float_equal(score(4, 0, 0, 0), score(0, 2, 0, 0), 1e-6);
    assert_float_equal(score(4, 0, 0, 0), score(0, 0, 1, 0), 1e-6);
}

TEST(twice_the_points_make_up_for_a_half_life)
{
    assert_float_equal(score(7, 0, 0, 1000), score(3, 0, 0, 0), 1e-6);
}

TEST(counts_still_tell_at_any_age)
{
    int64_t year_ms = INT64_C(365) * 86400000;
    assert_true(score(1, 0, 0, year_ms) > score(0, 0, 0, year_ms));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_count_has_its_weight),
        cmocka_unit_test(twice_the_points_make_up_for_a_half_life),
        cmocka_unit_test(counts_still_tell_at_any_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
