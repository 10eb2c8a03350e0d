#include "unit.h"

#include "http/frame_budget.h"

static int spendable(struct frame_budget *budget, bool (*spend)(struct frame_budget *, int64_t),
                     int64_t now_ms)
{
    int count = 0;
    while (spend(budget, now_ms))
        count++;
    return count;
}

TEST(time_pays_back_what_was_spent_and_no_more)
{
    struct frame_budget budget = {0};
    assert_int_equal(spendable(&budget, frame_budget_spend_reset, 5000), 300);
    assert_int_equal(spendable(&budget, frame_budget_spend_reset, 6000), 99);
    assert_int_equal(spendable(&budget, frame_budget_spend_reset, 9000000), 300);
    assert_int_equal(spendable(&budget, frame_budget_spend_control, 9000000), 1000);
}

TEST(answers_earn_control_frames_up_to_a_bound)
{
    struct frame_budget budget = {0};
    frame_budget_earn(&budget, 2560);
    assert_int_equal(spendable(&budget, frame_budget_spend_control, 5000), 1018);
    frame_budget_earn(&budget, (size_t)1 << 30);
    assert_int_equal(spendable(&budget, frame_budget_spend_control, 5000), 21000);
    assert_int_equal(spendable(&budget, frame_budget_spend_reset, 5000), 300);
}

TEST(a_survey_counts_fields_and_skips_their_text)
{
    static const char block[] =
        "\x82"                  /* from the table */
        "\x40\x01x\x02\x5c\x5c" /* a new name; its value looks like fields */
        "\x5c\x01\x31"          /* Content-Length, to be indexed */
        "\x0f\x0d\x01\x32";     /* and not to be */
    struct header_survey survey = header_block_survey((const uint8_t *)block, sizeof block - 1);
    assert_int_equal(survey.fields, 4);
    assert_int_equal(survey.lengths, 2);
}

TEST(a_survey_stays_within_any_bytes)
{
    for (int round = 0; round < 20000; round++) {
        size_t size = 1 + (size_t)below(12);
        uint8_t *block = malloc(size);
        for (size_t i = 0; i < size; i++)
            block[i] = (uint8_t)(below(2) ? 0xff >> below(5) : below(256));
        assert_in_range(header_block_survey(block, size).fields, 1, size);
        free(block);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_pays_back_what_was_spent_and_no_more),
        cmocka_unit_test(answers_earn_control_frames_up_to_a_bound),
        cmocka_unit_test(a_survey_counts_fields_and_skips_their_text),
        cmocka_unit_test(a_survey_stays_within_any_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
