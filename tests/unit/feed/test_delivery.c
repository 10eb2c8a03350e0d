#include "unit.h"

#include "feed/delivery.h"

enum {
    USERS = 40,
    BATCHES = 6,
    POSTS_PER_BATCH = 3,
};

/* Post n is bit n of what a user is to get. */
static void make_batch(struct author_batch *batch, int index, uint32_t expected[USERS])
{
    uint32_t posts = 0;
    *batch = (struct author_batch){0};
    for (int64_t n = below(POSTS_PER_BATCH); n < POSTS_PER_BATCH; n++) {
        int64_t post = (int64_t)index * POSTS_PER_BATCH + n;
        numbers_add(&batch->posts, post);
        posts |= 1U << post;
    }
    for (int user = 0; user < USERS; user++) {
        if (below(3) == 0) {
            numbers_add(&batch->followers, user);
            expected[user] |= posts;
        }
    }
}

static void check_plan(const struct delivery_plan *plan, const uint32_t expected[USERS])
{
    uint32_t got[USERS] = {0};
    for (size_t i = 0; i < plan->count; i++) {
        const struct delivery *delivery = &plan->deliveries[i];
        assert_int_equal(got[delivery->user], 0);
        assert_int_equal(delivery->size, 8 * __builtin_popcount(expected[delivery->user]));
        for (size_t at = 0; at < delivery->size; at += 8)
            got[delivery->user] |= 1U << be64_load(plan->ids.data + delivery->offset + at);
    }
    assert_memory_equal(got, expected, sizeof got);
}

TEST(each_follower_gets_all_their_posts_in_one_write)
{
    for (int trial = 0; trial < 500; trial++) {
        struct author_batch batches[BATCHES];
        uint32_t expected[USERS] = {0};
        int count = 1 + (int)below(BATCHES);
        for (int i = 0; i < count; i++)
            make_batch(&batches[i], i, expected);
        struct delivery_plan plan;
        delivery_plan_init(&plan, batches, (size_t)count);
        check_plan(&plan, expected);
        assert_int_equal(delivery_estimate_writes(batches, (size_t)count), plan.count);
        delivery_plan_fini(&plan);
        for (int i = 0; i < count; i++) {
            numbers_fini(&batches[i].posts);
            numbers_fini(&batches[i].followers);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_follower_gets_all_their_posts_in_one_write)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
