#include "unit.h"

#include <math.h>

#include "feed/cost.h"
#include "feed/pace.h"
#include "feed/traffic.h"

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) <= 1e-6 * (expected))

/* Thresholds 0, 1, 100, 10,000 and 100,000. A tenth of all followers have a timeline. */
static struct workload town(void)
{
    static struct cost_reader reader = {{0, 10, 2, 0.2F}};
    return (struct workload){
        /* least, most, authors, follows, posts, deliveries */
        .bands = {{0, 0, 500, 0, 10, 0},
                  {1, 90, 100000, 1e6, 80, 800},
                  {100, 5000, 400, 2e5, 9, 4500},
                  {10000, 20000, 1, 2e4, 1, 20000},
                  {.least = 100000}},
        .band_count = 5,
        .sample = &reader,
        .sample_count = 1,
        .readers = 10000,
        .pages = 1000,
        .posts = 200,
        .seconds = 3600,
        .servers = 2,
        .apis = 1,
        .processes = 2,
        .timeline_cap = 800,
        .pulled_capacity = 1000000,
    };
}

static struct cost predict(struct workload workload, size_t band)
{
    return cost_predict(&workload, cost_prices, band);
}

TEST(a_threshold_divides_the_authors)
{
    struct cost cost = predict(town(), 3);
    assert_int_equal(cost.threshold, 10000);
    assert_int_equal(cost.pulled_authors, 1);
    assert_int_equal(cost.largest_fan_out, 5000);
    assert_near(cost.pulls, 0.2);
    assert_near(cost.deliveries, 2 * (800 + 4500));
    assert_near(cost.work[WORK_APPEND], cost.deliveries / 10);
    assert_near(cost.work[WORK_JOB], 2 * (80 + 9)); /* none for authors without followers */
    assert_near(cost.work[WORK_KEEP], 2 * 2);
}

TEST(pure_pull_delivers_nothing_and_pure_push_pulls_nothing)
{
    struct cost pull = predict(town(), 0);
    assert_int_equal(pull.pulled_authors, 100901);
    assert_true(pull.deliveries == 0 && pull.delivery_ms == 0 && pull.work[WORK_JOB_BATCH] == 0);

    struct cost push = predict(town(), 4);
    assert_true(push.pulled_authors == 0 && push.pulls == 0 && push.work[WORK_REBUILD] == 0);
    assert_near(push.work[WORK_TICK], (10 + 2) * 2);
    assert_near(push.work[WORK_JOB], 2 * (80 + 9 + 3)); /* the largest takes three chunks */
    assert_true(push.redis_bytes > pull.redis_bytes);
}

TEST(prices_give_cores_and_delivery_time)
{
    const double prices[WORK_KINDS] = {[WORK_DELIVERY] = 1, [WORK_APPEND] = 10, [WORK_JOB] = 1000};
    struct workload workload = town();
    struct cost cost = cost_predict(&workload, prices, 4);
    assert_near(cost.delivery_ms, 20 + 20 + 3);
    assert_near(cost.cores, (50600 + 50600 + 184000) / 1e6);
}

TEST(load_shares_batches_and_ticks)
{
    struct workload workload = town();
    workload.posts = 0.01;
    struct cost quiet = predict(workload, 2);
    assert_near(quiet.work[WORK_JOB_BATCH], quiet.work[WORK_JOB]);
    assert_near(quiet.work[WORK_WAKE], workload.posts);

    workload.posts = 1000000;
    struct cost busy = predict(workload, 2);
    assert_true(busy.work[WORK_JOB_BATCH] < busy.work[WORK_JOB] / 10);
    assert_near(busy.work[WORK_WAKE], 10 * 2);
    assert_near(busy.work[WORK_TICK], (10 + 1000.0 / SEND_GAP_MS + 2) * 2);
}

TEST(a_pulled_index_that_cannot_fill_a_page_causes_rebuilds)
{
    struct workload workload = town();
    assert_true(predict(workload, 0).work[WORK_REBUILD] == 0); /* it never fills */

    workload.pulled_capacity = 1600; /* seven seconds, in which a reader gets four posts */
    assert_near(predict(workload, 0).work[WORK_REBUILD], 10000 * 2 / (7 + 2 * 10.0));

    workload.pulled_capacity = 160000; /* a hundred times as long */
    assert_true(predict(workload, 0).work[WORK_REBUILD] < 1e-6);
}

TEST(a_cache_too_small_for_the_first_pages_causes_loads_at_any_threshold)
{
    struct workload workload = town();
    assert_true(predict(workload, 0).work[WORK_LOAD] == 0);

    workload.pulled_capacity = 2000; /* 1% of the first pages, and ten seconds of posts */
    double latest = 10 * 2 * (10 * 800 / 1e6 + 2 * 4500 / 2e5 + 0.2);
    for (size_t band = 0; band < workload.band_count; band++)
        assert_near(predict(workload, band).work[WORK_LOAD], 1000 * (20 - latest) * 0.99);
}

TEST(timelines_grow_to_the_cap)
{
    struct workload workload = town();
    workload.seconds = 1e9;
    assert_near(predict(workload, 4).redis_bytes, 10000.0 * (130 + 96 + 8 * 1000));
}

TEST(no_traffic_costs_only_the_ticks)
{
    struct workload workload = town();
    workload.pages = workload.posts = 0;
    for (size_t band = 0; band < workload.band_count; band++)
        assert_near(predict(workload, band).cores, 24 * cost_prices[WORK_TICK] / 1e6);
}

TEST(the_choice_is_the_cheapest_that_is_worth_a_change)
{
    const struct cost curve[] = {
        {.cores = 2.0, .delivery_ms = 0},   {.cores = 1.02, .delivery_ms = 1},
        {.cores = 1.0, .delivery_ms = 10},  {.cores = 1.0, .delivery_ms = 10},
        {.cores = 0.5, .delivery_ms = 900}, {.cores = 0.5, .delivery_ms = 900},
    };
    assert_int_equal(cost_choose(curve, 6, 0, 1000), 4);
    assert_int_equal(cost_choose(curve, 6, 5, 1000), 5);
    assert_int_equal(cost_choose(curve, 6, 1, 100), 1); /* 2% is not worth it */
    assert_int_equal(cost_choose(curve, 6, 0, 100), 2); /* of equals, the nearest */
    assert_int_equal(cost_choose(curve, 6, 5, 100), 3); /* the bound comes before the cost */
    assert_int_equal(cost_choose(curve, 6, 5, 0.5), 0);
}

TEST(a_meter_gives_the_rate_from_its_start_and_then_forgets)
{
    struct traffic_meter meter = {0};
    traffic_meter_read(&meter, 5000000, 7000, 70);
    traffic_meter_read(&meter, 7000000, 7200, 80);
    assert_near(meter.recent.pages / meter.recent.seconds, 100);
    assert_near(meter.recent.posts / meter.recent.seconds, 5);

    for (int64_t second = 1; second <= TRAFFIC_MEMORY_S; second++)
        traffic_meter_read(&meter, 7000000 + second * 1000000, 7200, 80);
    assert_near(meter.recent.pages, 200 / M_E);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_threshold_divides_the_authors),
        cmocka_unit_test(pure_pull_delivers_nothing_and_pure_push_pulls_nothing),
        cmocka_unit_test(prices_give_cores_and_delivery_time),
        cmocka_unit_test(load_shares_batches_and_ticks),
        cmocka_unit_test(a_pulled_index_that_cannot_fill_a_page_causes_rebuilds),
        cmocka_unit_test(a_cache_too_small_for_the_first_pages_causes_loads_at_any_threshold),
        cmocka_unit_test(timelines_grow_to_the_cap),
        cmocka_unit_test(no_traffic_costs_only_the_ticks),
        cmocka_unit_test(the_choice_is_the_cheapest_that_is_worth_a_change),
        cmocka_unit_test(a_meter_gives_the_rate_from_its_start_and_then_forgets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
