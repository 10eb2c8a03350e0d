#include "unit.h"

#include "feed/pacer.h"

/* Time goes in ticks of 100 microseconds. */
enum {
    TICK_US = 100,
    GAP = 300,
    COMMIT = 10,
    TICKS = 200000,
};

struct traffic {
    int64_t clients; /* who each call again once answered, one in each tick */
    int64_t rate;    /* of others: their chance in 10,000 a tick */
    bool dozes;      /* the caller, whenever it may */
};

struct tally {
    int64_t calls;
    int64_t commits;
    int64_t waited; /* ticks in which a batch could have gone, and no client was left to join it */
    int64_t dozed;
};

static struct tally simulate(struct traffic traffic)
{
    struct pacer pacer = {.gap_us = GAP * TICK_US};
    struct tally tally = {0};
    int64_t idle = traffic.clients;
    int64_t unread = 0;
    int64_t unsent = 0;
    int64_t sent = 0;
    int64_t sent_at = -GAP;
    bool is_dozing = false;
    for (int64_t now = 1; now < TICKS; now++) {
        if (sent > 0 && now == sent_at + COMMIT) {
            idle += traffic.clients > 0 ? sent : 0;
            sent = 0;
        }
        unread += idle > 0 || below(10000) < traffic.rate;
        idle -= idle > 0;
        is_dozing &= now < sent_at + GAP;
        for (; unread > 0 && !is_dozing; unread--, unsent++, tally.calls++)
            pacer_note_call(&pacer, now * TICK_US, sent + unsent > 0);
        if (sent > 0 || unsent == 0)
            continue;
        if (is_dozing || (pacer_should_wait(&pacer, now * TICK_US) && now < sent_at + GAP)) {
            is_dozing = is_dozing || (traffic.dozes && pacer_may_doze(&pacer, now * TICK_US));
            tally.waited += idle == 0;
            tally.dozed += is_dozing;
            continue;
        }
        pacer_note_send(&pacer, now * TICK_US, (size_t)unsent);
        sent = unsent;
        sent_at = now;
        unsent = 0;
        tally.commits++;
    }
    return tally;
}

TEST(a_lone_client_never_waits)
{
    assert_int_equal(simulate((struct traffic){.clients = 1}).waited, 0);
}

TEST(a_few_clients_seldom_wait)
{
    for (int64_t clients = 2; clients <= 16; clients *= 2) {
        assert_in_range(simulate((struct traffic){.clients = clients}).waited, 1, TICKS / 20);
        assert_in_range(simulate((struct traffic){clients, .dozes = true}).waited, 1, TICKS / 20);
    }
}

TEST(a_few_clients_share_their_commits)
{
    struct tally tally = simulate((struct traffic){.clients = 4});
    assert_true(tally.calls > 3 * tally.commits);
}

TEST(many_users_share_commits)
{
    struct tally tally = simulate((struct traffic){.rate = 150});
    assert_true(tally.calls > 4 * tally.commits);
}

TEST(most_waits_for_many_users_are_dozed)
{
    struct tally tally = simulate((struct traffic){.rate = 150, .dozes = true});
    assert_true(tally.dozed > tally.waited * 9 / 10);
}

static bool dozes_after_filling_in(int64_t ticks)
{
    struct pacer pacer = {.gap_us = GAP * TICK_US};
    for (int64_t now = 1; now <= ticks; now++) {
        pacer_note_call(&pacer, now * TICK_US, true);
        assert_true(pacer_should_wait(&pacer, now * TICK_US));
    }
    pacer_note_send(&pacer, ticks * TICK_US, (size_t)ticks);
    return pacer_may_doze(&pacer, ticks * TICK_US);
}

TEST(a_batch_that_fills_early_allows_dozing_unless_it_came_at_once)
{
    assert_true(dozes_after_filling_in(GAP / 3));
    assert_false(dozes_after_filling_in(GAP / 10));
}

TEST(completions_wait_less_only_at_high_rates)
{
    assert_int_equal(completion_gap_ms(1, 3600000000), 100);
    assert_int_equal(completion_gap_ms(100, 100000), 100);
    assert_int_equal(completion_gap_ms(250, 50000), 20);
    assert_int_equal(completion_gap_ms(256, 300), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(completions_wait_less_only_at_high_rates),
        cmocka_unit_test(a_lone_client_never_waits),
        cmocka_unit_test(a_few_clients_seldom_wait),
        cmocka_unit_test(a_few_clients_share_their_commits),
        cmocka_unit_test(many_users_share_commits),
        cmocka_unit_test(most_waits_for_many_users_are_dozed),
        cmocka_unit_test(a_batch_that_fills_early_allows_dozing_unless_it_came_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
