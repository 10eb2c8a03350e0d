#include "unit.h"

#include "feed/id_range.h"
#include "feed/reader_state.h"

enum {
    POSTS = 200,
    CHANGES = 300,
};

/* What PostgreSQL has. Index 0 is not a post. */
struct truth {
    int64_t likes[POSTS + 1];
    int64_t reposts[POSTS + 1];
};

static void list_recent(const int64_t *values, struct numbers *pairs)
{
    for (int64_t post = POSTS; post > 0 && pairs->count / 2 < RECENT_REACTIONS; post--) {
        if (values[post] != 0) {
            numbers_add(pairs, post);
            numbers_add(pairs, values[post]);
        }
    }
}

static struct reader_change toggle(struct truth *truth, int64_t now)
{
    int64_t post = 1 + below(POSTS);
    truth->likes[post] = truth->likes[post] > 0 ? -now : now;
    return (struct reader_change){post, truth->likes[post]};
}

/* The copy is loaded in mid-history, and then gets all the changes, shuffled, some of them twice.
 */
static void check_one_history(void)
{
    struct truth truth = {0};
    struct reader_change changes[CHANGES];
    struct reader_entry room[POSTS];
    struct reader_state state = {.entries = room};
    for (int64_t count = below(100); count > 0; count--)
        truth.reposts[1 + below(POSTS)] = 1000 + count;
    for (int64_t now = 0, loaded_at = below(CHANGES); now < CHANGES; now++) {
        changes[now] = toggle(&truth, now + 1);
        if (now != loaded_at)
            continue;
        struct recent_reactions recent = {0};
        list_recent(truth.likes, &recent.likes);
        list_recent(truth.reposts, &recent.reposts);
        reader_state_init(&state, &recent);
        numbers_fini(&recent.likes);
        numbers_fini(&recent.reposts);
    }
    for (int64_t left = CHANGES; left > 0; left--) {
        int64_t at = below(left);
        reader_state_change(&state, changes[at]);
        reader_state_change(&state, changes[below(CHANGES)]);
        changes[at] = changes[left - 1];
    }
    for (int64_t post = 1; post <= POSTS; post++) {
        struct reader_entry entry;
        assert_int_equal(reader_state_find(&state, post, &entry), post > state.floor);
        if (post <= state.floor)
            reader_state_learn(
                &state, (struct reader_entry){post, truth.likes[post], truth.reposts[post], 0});
        assert_true(reader_state_find(&state, post, &entry));
        assert_int_equal(entry.value, truth.likes[post]);
        assert_int_equal(entry.repost, truth.reposts[post]);
    }
}

TEST(a_copy_ends_right_in_whatever_order_changes_come)
{
    for (int history = 0; history < 500; history++)
        check_one_history();
}

TEST(the_newest_of_several_reposts_counts)
{
    struct reader_entry room[2];
    struct reader_state copy = {.entries = room};
    struct reader_entry entry;
    reader_state_init(&copy,
                      &(struct recent_reactions){.reposts = {(int64_t[]){5, 90, 5, 80}, 4, 4}});
    assert_true(reader_state_find(&copy, 5, &entry));
    assert_int_equal(entry.repost, 90);
}

/* The feed is the multiples of three. */
static struct id_range some_range(int64_t *room)
{
    struct id_range range = {.floor = below(POSTS / 2), .ids.items = room};
    range.top = range.floor + 1 + below(POSTS / 2);
    for (int64_t id = range.floor + 1; id <= range.top; id++)
        if (id % 3 == 0)
            room[range.ids.count++] = id;
    return range;
}

TEST(ranges_that_touch_join_without_gap_or_repeat)
{
    for (int pair = 0; pair < 10000; pair++) {
        int64_t rooms[3][POSTS];
        struct id_range a = some_range(rooms[0]);
        struct id_range b = some_range(rooms[1]);
        if (!id_ranges_touch(&a, &b))
            continue;
        struct id_range both = id_ranges_join(&a, &b, rooms[2]);
        assert_true(both.floor <= a.floor && both.floor <= b.floor);
        assert_true(both.top >= a.top && both.top >= b.top);
        assert_int_equal(both.ids.count, both.top / 3 - both.floor / 3);
        for (size_t i = 0; i < both.ids.count; i++)
            assert_int_equal(both.ids.items[i], 3 * (both.floor / 3 + 1 + (int64_t)i));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_ends_right_in_whatever_order_changes_come),
        cmocka_unit_test(the_newest_of_several_reposts_counts),
        cmocka_unit_test(ranges_that_touch_join_without_gap_or_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
