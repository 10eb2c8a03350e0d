#include "base/shedder.h"
#include "unit.h"

enum {
    MOST = 10,
    START_US = 1000 * 1000,
    STEP_US = 1000,
};

TEST(a_burst_is_let_in_whole)
{
    struct shedder shedder = {.most = MOST};
    for (size_t waiting = 0; waiting < SHEDDER_BURST_US / STEP_US; waiting++)
        assert_true(shedder_admits(&shedder, waiting, START_US + (int64_t)waiting * STEP_US));
}

TEST(a_flood_is_held_to_the_limit_for_as_long_as_it_lasts)
{
    struct shedder shedder = {.most = MOST};
    for (int64_t passed_us = 0; passed_us < 10 * (int64_t)SHEDDER_CALM_US; passed_us += STEP_US) {
        assert_true(shedder_admits(&shedder, MOST - 1, START_US + passed_us));
        assert_int_equal(shedder_admits(&shedder, MOST, START_US + passed_us),
                         passed_us < SHEDDER_BURST_US);
    }
}

TEST(after_a_calm_the_next_burst_is_let_in)
{
    struct shedder shedder = {.most = MOST};
    int64_t now_us = START_US;
    assert_true(shedder_admits(&shedder, MOST, now_us));
    now_us += SHEDDER_CALM_US - 1;
    assert_false(shedder_admits(&shedder, MOST, now_us));
    now_us += SHEDDER_CALM_US;
    assert_true(shedder_admits(&shedder, MOST, now_us));
}

TEST(a_flood_lasts_from_the_first_refusal_until_the_calm)
{
    struct shedder shedder = {.most = MOST};
    int64_t now_us = START_US;
    assert_false(shedder_is_flooded(&shedder, now_us));
    assert_true(shedder_admits(&shedder, MOST, now_us));
    now_us += SHEDDER_BURST_US;
    assert_false(shedder_is_flooded(&shedder, now_us)); /* the burst has passed by itself */
    assert_false(shedder_admits(&shedder, MOST, now_us));
    assert_true(shedder_is_flooded(&shedder, now_us + SHEDDER_CALM_US - 1));
    assert_false(shedder_is_flooded(&shedder, now_us + SHEDDER_CALM_US));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_is_let_in_whole),
        cmocka_unit_test(a_flood_is_held_to_the_limit_for_as_long_as_it_lasts),
        cmocka_unit_test(after_a_calm_the_next_burst_is_let_in),
        cmocka_unit_test(a_flood_lasts_from_the_first_refusal_until_the_calm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
