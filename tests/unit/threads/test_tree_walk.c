#include "unit.h"

#include <stdlib.h>

#include "feed/cursor.h"
#include "threads/tree_walk.h"

enum {
    POSTS = 400, /* with the ids 1 to this; the first is the top */
    LIMIT_MAX = 30,
};

static int64_t parents[POSTS + 1];

static void list_in_order(int64_t post, int64_t depth, struct numbers *order)
{
    for (int64_t id = post + 1; id <= POSTS; id++) {
        if (parents[id] != post)
            continue;
        numbers_add(order, id);
        numbers_add(order, depth);
        list_in_order(id, depth + 1, order);
    }
}

static void fill_in(struct tree_item *item)
{
    if (item->kind == TREE_CLIMB)
        numbers_add(&item->found, parents[item->id]);
    for (int64_t id = 2; item->kind == TREE_GAP && id <= POSTS; id++)
        if (parents[id] == item->parent && id >= item->id && item->found.count < item->wanted)
            numbers_add(&item->found, id);
}

/* Returns how many rounds the page took. The walk then comes from its cursor. */
static size_t read_page(struct tree_walk *walk, size_t limit, struct numbers *given)
{
    size_t rounds = 0;
    for (; tree_walk_ask(walk, limit); rounds++) {
        for (size_t i = 0; i < walk->count; i++)
            if (walk->items[i].wanted > 0)
                fill_in(&walk->items[i]);
        tree_walk_learn(walk);
    }
    struct tree_item replies[LIMIT_MAX];
    size_t count = tree_walk_take(walk, replies, limit);
    assert_true(count == limit || walk->count == 0);
    for (size_t i = 0; i < count; i++) {
        numbers_add(given, replies[i].id);
        numbers_add(given, replies[i].depth);
    }
    struct buf cursor = {0};
    tree_walk_to_next(walk, &cursor);
    assert_true(tree_walk_from_next(walk, cursor.data));
    buf_fini(&cursor);
    return rounds;
}

/* Returns the most rounds of any page. */
static size_t check_walk(size_t limit)
{
    struct numbers wanted = {0};
    struct numbers given = {0};
    struct tree_walk walk = {0};
    size_t most = 0;
    list_in_order(1, 1, &wanted);
    for (tree_walk_start(&walk, 1); walk.count > 0;) {
        size_t rounds = read_page(&walk, limit, &given);
        most = rounds > most ? rounds : most;
    }
    assert_int_equal(given.count, wanted.count);
    assert_memory_equal(given.items, wanted.items, wanted.count * sizeof *wanted.items);
    tree_walk_fini(&walk);
    numbers_fini(&wanted);
    numbers_fini(&given);
    return most;
}

TEST(pages_of_any_size_give_a_random_tree_in_reading_order)
{
    unsigned seed = 1;
    for (int tree = 0; tree < 60; tree++) {
        int64_t reach = 1 + tree * tree / 8; /* from one chain to a flat bush */
        for (int64_t id = 2; id <= POSTS; id++)
            parents[id] = id - 1 - rand_r(&seed) % (reach < id - 1 ? reach : id - 1);
        check_walk(1 + (size_t)rand_r(&seed) % LIMIT_MAX);
    }
}

TEST(more_open_levels_than_a_cursor_holds_are_climbed)
{
    for (int64_t id = 2; id <= POSTS; id++)
        parents[id] = id <= POSTS / 2 ? id - 1 : id - POSTS / 2;
    check_walk(7);
}

TEST(a_page_takes_no_more_rounds_than_it_has_levels)
{
    for (int64_t id = 2; id <= POSTS; id++)
        parents[id] = 1;
    assert_int_equal(check_walk(20), 2);
    for (int64_t id = 2; id <= POSTS; id++)
        parents[id] = id - 1;
    assert_int_equal(check_walk(20), 21);
}

static bool is_cursor(int64_t *items, size_t count)
{
    struct buf cursor = {0};
    struct tree_walk walk = {0};
    thread_position_to_next(&(struct numbers){.items = items, .count = count}, &cursor);
    bool is_valid = tree_walk_from_next(&walk, cursor.data);
    tree_walk_fini(&walk);
    buf_fini(&cursor);
    return is_valid;
}

TEST(a_cursor_that_no_walk_could_leave_is_refused)
{
    assert_true(is_cursor((int64_t[]){1, 0, 5, 6, 3, 0, 4, 2}, 8));
    assert_false(is_cursor((int64_t[]){1, 0, 0, 6, 3, 0, 4, 2}, 8));
    assert_false(is_cursor((int64_t[]){1, 0, 5, 6, 3, 4, 5, 3}, 8));
    assert_false(is_cursor((int64_t[]){1, 0, -5, 6, 3}, 5));
    assert_false(is_cursor((int64_t[]){1, 0, 0, -6, 3}, 5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_of_any_size_give_a_random_tree_in_reading_order),
        cmocka_unit_test(more_open_levels_than_a_cursor_holds_are_climbed),
        cmocka_unit_test(a_page_takes_no_more_rounds_than_it_has_levels),
        cmocka_unit_test(a_cursor_that_no_walk_could_leave_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
