#include "unit.h"

#include "feed/cursor.h"
#include "feed/id.h"

static struct walk poll_since(int64_t newer)
{
    struct walk walk;
    struct cursor_text cursor = walk_to_newer(&(struct walk){.newer = newer});
    assert_true(walk_from_newer(&walk, cursor.text));
    return walk;
}

static struct cursor_text next_of(const struct walk *walk)
{
    struct buf text = {0};
    struct cursor_text cursor;
    walk_to_next(walk, &text);
    assert_true(text.size < sizeof cursor.text);
    memcpy(cursor.text, text.data, text.size + 1);
    buf_fini(&text);
    return cursor;
}

TEST(a_cursor_remembers_the_last_posts_that_can_be_repeated)
{
    struct walk walk = {.window = {.before = 900}, .newer = 1000, .exclude = EXCLUDE_REPLIES};
    struct given_posts unbroken = {0};
    for (int64_t n = 1; n <= 1000; n++) {
        int64_t original = below(3) == 0 || n > 800 ? n : 0;
        given_posts_add(&unbroken, original);
        given_posts_add(&walk.given, original);
        struct buf cursor = {0};
        walk_to_next(&walk, &cursor);
        assert_true(walk_from_next(&walk, cursor.data));
        for (size_t age = 0; age < REPEAT_WINDOW; age++)
            assert_int_equal(given_posts_at(&walk.given, age), given_posts_at(&unbroken, age));
        buf_fini(&cursor);
    }
    assert_true(given_posts_have(&walk.given, 901) && !given_posts_have(&walk.given, 900));
    assert_true(walk.exclude == EXCLUDE_REPLIES && !walk.keeps_repeats);
    walk = (struct walk){.window = {.before = 900}, .keeps_repeats = true};
    struct cursor_text next = next_of(&walk);
    assert_true(walk_from_next(&walk, next.text) && walk.keeps_repeats);
}

TEST(next_carries_the_first_pages_newer_and_a_polls_end)
{
    struct walk first = poll_since(100);
    walk_begin(&first, 200, false);
    first.window.before = 150;
    struct cursor_text next = next_of(&first);

    struct walk second;
    assert_true(walk_from_next(&second, next.text));
    walk_begin(&second, 300, false);
    assert_int_equal(second.newer, 200);
    assert_int_equal(second.window.after, 100);
    assert_int_equal(second.window.before, 150);
    assert_true(second.window.polling);
}

TEST(newer_never_goes_back)
{
    struct walk walk = poll_since(100);
    walk_begin(&walk, 50, false);
    assert_int_equal(walk.newer, 100);
}

TEST(a_partial_poll_does_not_advance)
{
    struct walk walk = poll_since(100);
    walk_begin(&walk, 200, true);
    assert_int_equal(walk.newer, 100);
}

TEST(one_kind_is_not_taken_for_another)
{
    struct walk walk = walk_from_top();
    struct list_position position = {1, 2};
    struct cursor_text newer = walk_to_newer(&walk);
    struct cursor_text next = next_of(&walk);
    struct cursor_text of_list = list_position_to_next(&position);
    assert_false(walk_from_next(&walk, newer.text));
    assert_false(walk_from_next(&walk, of_list.text));
    assert_false(walk_from_newer(&walk, next.text));
    assert_false(list_position_from_next(&position, next.text));
    assert_true(list_position_from_next(&position, of_list.text));
}

TEST(a_damaged_cursor_is_refused)
{
    struct walk walk = {.window = {.before = 123456789}, .newer = 987654321};
    const struct cursor_text good = next_of(&walk);
    for (size_t i = 0; i < strlen(good.text); i++) {
        struct cursor_text bad = good;
        bad.text[i] = bad.text[i] == 'A' ? 'B' : 'A';
        assert_false(walk_from_next(&walk, bad.text));
        bad.text[i] = '\0';
        assert_false(walk_from_next(&walk, bad.text));
    }
}

TEST(a_ranked_cursor_carries_the_rest_of_its_window)
{
    struct walk walk = {.window = {5, 900, true}, .newer = 1000, .exclude = EXCLUDE_REPOSTS};
    struct numbers left = {0};
    struct numbers read = {0};
    for (int64_t i = 0; i < 99; i++)
        numbers_add(&left, ID_MAX - below(1000));
    struct buf cursor = {0};
    walk_to_ranked(&walk, &left, &cursor);
    assert_false(walk_from_next(&walk, cursor.data));

    struct walk next;
    assert_true(walk_from_ranked(&next, &read, cursor.data));
    assert_true(next.window.polling && next.window.after == 5 && next.window.before == 900);
    assert_int_equal(next.exclude, EXCLUDE_REPOSTS);
    assert_int_equal(read.count, left.count);
    assert_memory_equal(read.items, left.items, left.count * sizeof *left.items);

    buf_fini(&cursor);
    left.items[50] = -left.items[50];
    walk_to_ranked(&walk, &left, &cursor);
    assert_false(walk_from_ranked(&next, &read, cursor.data));
    numbers_fini(&left);
    numbers_fini(&read);
    buf_fini(&cursor);
}

TEST(an_imported_id_tells_its_place)
{
    const int64_t places[] = {0, 1, 511, 512, ID_IMPORT_OFFSETS - 1};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        assert_int_equal(id_import_offset(id_for_import(1700000000000, places[i])), places[i]);
}

TEST(the_settled_point_stops_below_open_work)
{
    assert_int_equal(id_settled_point(4096 + 3, 2048 + 3), 2048 + 2);
    assert_int_equal(id_settled_point(4096 + 3, 0), 4096 + 1024 + 2);
}

TEST(ids_are_plain_decimals_of_63_bits)
{
    int64_t id;
    assert_true(id_parse("9223372036854775807", 19, &id));
    assert_int_equal(id, ID_MAX);
    const char *bad[] = {"9223372036854775808", "", "-1", "+1", " 1", "1e3", "0x1"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(id_parse(bad[i], strlen(bad[i]), &id));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(next_carries_the_first_pages_newer_and_a_polls_end),
        cmocka_unit_test(a_cursor_remembers_the_last_posts_that_can_be_repeated),
        cmocka_unit_test(newer_never_goes_back),
        cmocka_unit_test(a_partial_poll_does_not_advance),
        cmocka_unit_test(one_kind_is_not_taken_for_another),
        cmocka_unit_test(a_damaged_cursor_is_refused),
        cmocka_unit_test(a_ranked_cursor_carries_the_rest_of_its_window),
        cmocka_unit_test(an_imported_id_tells_its_place),
        cmocka_unit_test(the_settled_point_stops_below_open_work),
        cmocka_unit_test(ids_are_plain_decimals_of_63_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
