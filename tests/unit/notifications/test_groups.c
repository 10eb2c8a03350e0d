#include "unit.h"

#include "base/mem.h"
#include "feed/id.h"
#include "notifications/causes.h"

/* It was computed apart from feedd's code. */
TEST(an_id_is_the_same_for_a_reply_a_quote_and_a_mention)
{
    for (int type = NOTIFY_REPLY; type <= NOTIFY_MENTION; type++)
        assert_int_equal(group_id(-5, type, 77), INT64_C(3232363534981081347));
    assert_int_not_equal(group_id(-5, NOTIFY_LIKE, 77), group_id(-5, NOTIFY_REPOST, 77));
}

TEST(a_group_stands_at_the_last_notice_that_its_latest_member_supports)
{
    struct group group = {.notice_count = 3,
                          .notices = {{.position = 3, .since = 15},
                                      {.position = 2, .since = 20},
                                      {.position = 1, .since = 10}},
                          .member_count = 1};
    const int64_t expected[][2] = {{20, 3}, {15, 3}, {14, 1}, {10, 1}};
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        group.members[0].since = expected[i][0];
        assert_int_equal(group_current_notice(&group)->position, expected[i][1]);
    }
    group.members[0].since = 9;
    assert_null(group_current_notice(&group));
    group.members[0].since = 99;
    group.member_count = 0;
    assert_null(group_current_notice(&group));
}

TEST(many_causes_of_a_group_are_one_piece_of_news)
{
    struct cause causes[100];
    for (int64_t i = 0; i < 100; i++)
        causes[i] = (struct cause){NOTIFY_LIKE, .recipient = 7, .about = 1, .actor = i / 2 + 1,
                                   .since = i < 98 ? 1000 + i : 0};
    size_t count;
    struct news *news = causes_gather(causes, ARRAY_SIZE(causes), &count);
    assert_int_equal(count, 1);
    assert_int_equal(news->since, 1000);
    assert_int_equal(news->group.member_count, MEMBERS_HELD);
    for (int64_t i = 0; i < MEMBERS_HELD; i++) {
        assert_int_equal(news->group.members[i].user, 49 - i);
        assert_int_equal(news->group.members[i].since, 1097 - 2 * i);
    }
    free(news);
}

TEST(follows_are_grouped_by_the_day_in_utc)
{
    int64_t midnight = id_at(INT64_C(20000) * DAY_MS);
    struct cause causes[] = {
        {NOTIFY_FOLLOW, 7, .actor = 1, .since = midnight, .noted_us = 2},
        {NOTIFY_FOLLOW, 7, .actor = 2, .since = midnight - 1, .noted_us = 1},
        {NOTIFY_FOLLOW, 7, .actor = 3, .since = id_at(INT64_C(20001) * DAY_MS) - 1, .noted_us = 3},
    };
    size_t count;
    struct news *news = causes_gather(causes, ARRAY_SIZE(causes), &count);
    assert_int_equal(count, 2);
    assert_int_equal(news[0].group.subject, 19999);
    assert_int_equal(news[1].group.subject, 20000);
    assert_int_equal(news[1].group.member_count, 2);
    free(news);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_is_the_same_for_a_reply_a_quote_and_a_mention),
        cmocka_unit_test(a_group_stands_at_the_last_notice_that_its_latest_member_supports),
        cmocka_unit_test(many_causes_of_a_group_are_one_piece_of_news),
        cmocka_unit_test(follows_are_grouped_by_the_day_in_utc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
