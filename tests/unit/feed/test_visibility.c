#include "unit.h"

#include "feed/visibility.h"

static const struct access closed = {.account_status.is_private = true};
static const struct access followed = {.relation.following = true};

static enum verdict judge_in(enum place place, struct post_facts facts)
{
    facts.place = place;
    facts.in_feed = place == PLACE_FEED;
    return judge_post(&facts);
}

TEST(a_reply_under_a_private_account_is_for_its_followers_and_its_writer)
{
    struct access admitted = closed;
    admitted.relation.following = true;
    for (enum place place = PLACE_ALONE; place <= PLACE_EMBEDDED; place++) {
        struct post_facts facts = {.author = followed, .root_author = closed};
        assert_int_equal(judge_in(place, facts), VERDICT_PRIVATE_THREAD);
        facts = (struct post_facts){.author = followed, .parent_author = closed};
        assert_int_equal(judge_in(place, facts), VERDICT_PRIVATE_THREAD);
        facts.parent_author = admitted;
        assert_int_equal(judge_in(place, facts), VERDICT_SHOWN);
        facts = (struct post_facts){.author.is_self = true, .root_author = closed};
        assert_int_equal(judge_in(place, facts), VERDICT_SHOWN);
    }
}

TEST(a_reply_to_a_muted_or_blocked_account_stays_out_of_the_home_feed_alone)
{
    struct post_facts facts = {.author = followed, .parent_author.relation.muting = true};
    assert_int_equal(judge_in(PLACE_FEED, facts), VERDICT_REPLY_TO_MUTED);
    assert_int_equal(judge_in(PLACE_ALONE, facts), VERDICT_SHOWN);
    facts.parent_author.relation.blocked_by = true;
    assert_int_equal(judge_in(PLACE_FEED, facts), VERDICT_REPLY_TO_BLOCKED);
    assert_int_equal(judge_in(PLACE_THREAD, facts), VERDICT_SHOWN);
}

TEST(a_block_takes_replies_out_of_the_thread_for_all_but_their_writer)
{
    struct post_facts facts = {.author = followed, .author_is_unwelcome = true};
    assert_int_equal(judge_in(PLACE_THREAD, facts), VERDICT_UNWELCOME);
    assert_int_equal(judge_in(PLACE_FEED, facts), VERDICT_SHOWN);
    facts.author.is_self = true;
    assert_int_equal(judge_in(PLACE_THREAD, facts), VERDICT_SHOWN);
}

TEST(a_groups_privacy_takes_the_place_of_all_other)
{
    struct post_facts facts = {.author = closed, .root_author = closed, .group.exists = true};
    assert_int_equal(judge_in(PLACE_FEED, facts), VERDICT_SHOWN);
    facts.group.account_status.is_private = facts.reach.is_mentioned = true;
    assert_int_equal(judge_in(PLACE_FEED, facts), VERDICT_PRIVATE_GROUP);
    facts.group.is_member = true;
    assert_int_equal(judge_in(PLACE_FEED, facts), VERDICT_SHOWN);
    facts.group.account_status.state = USER_ERASING;
    assert_int_equal(judge_in(PLACE_ALONE, facts), VERDICT_DELETED);
}

TEST(a_comment_needs_only_its_threads_first_post)
{
    struct post_facts facts = {.author = closed, .parent_author = closed, .is_comment = true};
    assert_int_equal(judge_in(PLACE_THREAD, facts), VERDICT_SHOWN);
    facts.root_reach.audience = AUDIENCE_FOLLOWERS;
    assert_int_equal(judge_in(PLACE_THREAD, facts), VERDICT_THREAD_AUDIENCE);
    facts.root_author = followed;
    assert_int_equal(judge_in(PLACE_THREAD, facts), VERDICT_SHOWN);
    facts.root_reach.audience = AUDIENCE_MENTIONED;
    assert_int_equal(judge_in(PLACE_THREAD, facts), VERDICT_THREAD_AUDIENCE);
}

TEST(every_verdict_has_its_words)
{
    for (enum verdict verdict = VERDICT_SHOWN; verdict <= VERDICT_REPLY_TO_MUTED; verdict++)
        assert_true(verdict_describe(verdict).name != NULL &&
                    strchr(verdict_describe(verdict).reason, '"') == NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_under_a_private_account_is_for_its_followers_and_its_writer),
        cmocka_unit_test(a_reply_to_a_muted_or_blocked_account_stays_out_of_the_home_feed_alone),
        cmocka_unit_test(a_block_takes_replies_out_of_the_thread_for_all_but_their_writer),
        cmocka_unit_test(a_groups_privacy_takes_the_place_of_all_other),
        cmocka_unit_test(a_comment_needs_only_its_threads_first_post),
        cmocka_unit_test(every_verdict_has_its_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
