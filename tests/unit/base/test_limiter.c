#include "base/limiter.h"
#include "unit.h"

enum {
    MOST = 1000,
    SLOW_US = 1000 * 1000,
    MILLISECOND = 1000,
};

TEST(a_full_limiter_refuses_until_somebody_leaves)
{
    struct limiter limiter = limiter_make(2, SLOW_US);
    struct permit passes[3] = {0};
    assert_true(limiter_acquire(&limiter, &passes[0], 0));
    assert_true(limiter_acquire(&limiter, &passes[1], 0));
    assert_true(limiter_acquire(&limiter, &passes[1], 0));
    assert_false(limiter_acquire(&limiter, &passes[2], 0));
    permit_release(&passes[2], 0);
    assert_false(limiter_acquire(&limiter, &passes[2], 0));
    permit_release(&passes[0], 0);
    permit_release(&passes[0], 0);
    assert_true(limiter_acquire(&limiter, &passes[2], 0));
    assert_false(limiter_acquire(&limiter, &passes[0], 0));
}

/* A server with a queue, and five arrivals for each request that it serves. */
static int64_t longest_wait_once_settled(int64_t service_us)
{
    static struct permit queue[MOST + 1];
    memset(queue, 0, sizeof queue);
    struct limiter limiter = limiter_make(MOST, SLOW_US);
    size_t entered = 0;
    int64_t longest = 0;
    for (size_t served = 0; served < 20 * MOST; served++) {
        int64_t now_us = (int64_t)served * service_us;
        for (int i = 0; i < 5; i++)
            entered += limiter_acquire(&limiter, &queue[entered % (MOST + 1)], now_us);
        assert_in_range(entered - served, 1, MOST); /* never idle, and never past the bound */
        struct permit *first = &queue[served % (MOST + 1)];
        if (served > 10 * MOST && now_us - first->entered_us > longest)
            longest = now_us - first->entered_us;
        permit_release(first, now_us);
    }
    return longest;
}

TEST(a_fast_server_gets_the_whole_queue)
{
    assert_int_equal(longest_wait_once_settled(100), (MOST - 1) * 100);
}

TEST(a_slow_server_gets_a_queue_that_it_can_serve_in_time)
{
    assert_in_range(longest_wait_once_settled(20 * MILLISECOND), SLOW_US, 3 * SLOW_US);
}

TEST(some_enter_while_slow_requests_leave)
{
    static struct permit passes[MOST + 2];
    struct limiter limiter = limiter_make(MOST, SLOW_US);
    for (size_t i = 0; i < MOST; i++)
        limiter_acquire(&limiter, &passes[i], 0);
    permit_release(&passes[0], SLOW_US + 1);
    permit_release(&passes[1], SLOW_US + 1);
    assert_true(limiter_acquire(&limiter, &passes[MOST], SLOW_US + 1));
    assert_false(limiter_acquire(&limiter, &passes[MOST + 1], SLOW_US + 1));
}

TEST(an_empty_limiter_forgets_what_was_slow)
{
    static struct permit passes[MOST];
    struct limiter limiter = limiter_make(MOST, SLOW_US);
    for (int turn = 0; turn < 2; turn++) {
        for (size_t i = 0; i < MOST; i++)
            assert_true(limiter_acquire(&limiter, &passes[i], 0));
        for (size_t i = 0; i < MOST; i++)
            permit_release(&passes[i], SLOW_US + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_limiter_refuses_until_somebody_leaves),
        cmocka_unit_test(a_fast_server_gets_the_whole_queue),
        cmocka_unit_test(a_slow_server_gets_a_queue_that_it_can_serve_in_time),
        cmocka_unit_test(some_enter_while_slow_requests_leave),
        cmocka_unit_test(an_empty_limiter_forgets_what_was_slow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
