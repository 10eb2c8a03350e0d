#include "feed/id.h"
#include "service/sync/server_progress.h"
#include "unit.h"

#define NOON_MS INT64_C(1800014400000)

static struct server_progress progress_at(int64_t clock, int64_t oldest_open, int64_t sent_us)
{
    struct server_progress progress = {0};
    struct tick tick = {.clock = clock, .oldest_open = oldest_open, .outbox_rows = 7};
    server_progress_record(&progress, &tick, sent_us);
    return progress;
}

TEST(the_view_is_the_least_that_all_servers_vouch_for)
{
    int64_t noon = id_at(NOON_MS);
    struct server_progress done = progress_at(noon, 0, 300);
    struct server_progress busy = progress_at(id_at(NOON_MS + 5), noon - ID_NODES, 100);
    numbers_add(&done.marked_users, 9);
    numbers_add(&busy.marked_users, 4);
    busy.failing = true;

    struct view_state view = {0};
    struct numbers marked = {0};
    server_progress_combine((const struct server_progress *[]){&done, &busy}, 2, &view, &marked);
    assert_int_equal(view.settled, noon - ID_NODES - 1);
    assert_int_equal(view.synced_us, 100);
    assert_int_equal(view.heard_us, 300);
    assert_int_equal(view.backlog, 7);
    assert_true(view.failing && numbers_contain(&marked, 4) && numbers_contain(&marked, 9));

    server_progress_combine((const struct server_progress *[]){&done}, 1, &view, &marked);
    assert_int_equal(view.settled, noon + ID_NODES - 1);
    assert_int_equal(view.backlog, 0); /* whatever the statistics say of an empty outbox */
    assert_false(view.failing);
    numbers_fini(&marked);
    numbers_fini(&done.marked_users);
    numbers_fini(&busy.marked_users);
}

TEST(a_first_tick_a_swept_log_and_a_restored_server_are_gaps)
{
    int64_t noon = id_at(NOON_MS);
    struct server_progress progress = progress_at(noon, 0, 0);
    struct tick next = {.clock = noon + ID_NODES, .log_floor = noon};
    assert_false(server_progress_has_gap(&progress, &next));
    assert_true(server_progress_has_gap(&(struct server_progress){0}, &(struct tick){0}));
    next.log_floor++;
    assert_true(server_progress_has_gap(&progress, &next));
    assert_true(server_progress_has_gap(&progress, &(struct tick){.clock = noon - ID_NODES}));
}

TEST(an_idle_clock_lags_at_once_and_a_busy_one_only_when_far_behind)
{
    int64_t now_us = 1000000;
    struct server_progress progress = progress_at(id_at(NOON_MS), 0, now_us);
    assert_false(server_progress_lags(&progress, id_at(NOON_MS + 1), now_us));
    assert_true(server_progress_lags(&progress, id_at(NOON_MS + 1000), now_us));

    now_us *= 2;
    progress.was_raised = true; /* which is no write */
    server_progress_record(&progress, &(struct tick){.clock = id_at(NOON_MS + 1)}, now_us);
    assert_true(server_progress_lags(&progress, id_at(NOON_MS + 2), now_us));
    assert_false(server_progress_lags(&progress, id_at(NOON_MS + 1) + 1, now_us));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_view_is_the_least_that_all_servers_vouch_for),
        cmocka_unit_test(a_first_tick_a_swept_log_and_a_restored_server_are_gaps),
        cmocka_unit_test(an_idle_clock_lags_at_once_and_a_busy_one_only_when_far_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
