#include "unit.h"

#include "feed/pacer.h"

/* Time goes in ticks of 100 microseconds. */
enum {
    TICK_US = 100,
    GAP = 300,
    COMMIT = 10,
    TICKS = 200000,
};

struct tally {
    int64_t calls;
    int64_t commits;
    int64_t waited; /* ticks in which a batch could have gone, and did not */
};

/* `clients` each call again once answered. Others come with a chance of `rate` in 10,000 a tick. */
static struct tally simulate(int64_t clients, int64_t rate)
{
    struct pacer pacer = {.gap_us = GAP * TICK_US};
    struct tally tally = {0};
    int64_t unsent = 0;
    int64_t sent = 0;
    int64_t sent_at = -GAP;
    int64_t idle = clients;
    for (int64_t now = 1; now < TICKS; now++) {
        if (sent > 0 && now == sent_at + COMMIT) {
            idle += clients > 0 ? sent : 0;
            sent = 0;
        }
        if (idle > 0 || below(10000) < rate) {
            pacer_note_call(&pacer, now * TICK_US, sent + unsent > 0);
            idle -= idle > 0;
            unsent++;
            tally.calls++;
        }
        if (sent > 0 || unsent == 0)
            continue;
        if (pacer_should_wait(&pacer, now * TICK_US) && now < sent_at + GAP) {
            tally.waited++;
            continue;
        }
        pacer_note_send(&pacer, now * TICK_US);
        sent = unsent;
        sent_at = now;
        unsent = 0;
        tally.commits++;
    }
    return tally;
}

TEST(a_lone_client_never_waits)
{
    assert_int_equal(simulate(1, 0).waited, 0);
}

TEST(a_few_clients_seldom_wait)
{
    for (int64_t clients = 2; clients <= 8; clients *= 2)
        assert_in_range(simulate(clients, 0).waited, 1, TICKS / 20);
}

TEST(many_users_share_commits)
{
    struct tally tally = simulate(0, 150);
    assert_true(tally.calls > 4 * tally.commits);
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
        cmocka_unit_test(many_users_share_commits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
