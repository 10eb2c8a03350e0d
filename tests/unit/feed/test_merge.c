#include "unit.h"

#include "feed/id.h"
#include "feed/pulled.h"

enum {
    IDS = 400,
    AUTHORS = 5,
    FOLLOWED = 3, /* the first authors */
};

static const struct window everything = {.before = ID_MAX};

static struct id_list list_of(int64_t floor, const int64_t *ids, size_t count)
{
    return (struct id_list){{(int64_t *)ids, count, count}, floor};
}

TEST(gives_the_newest_first_and_each_once)
{
    struct merge merge;
    struct id_list first = list_of(0, (int64_t[]){5, 9, 1, 9}, 4);
    struct id_list second = list_of(0, (int64_t[]){7, 5}, 2);
    merge_init(&merge, &everything, 3);
    merge_add(&merge, &first);
    merge_add(&merge, &second);
    assert_int_equal(merge.count, 3);
    assert_memory_equal(merge.ids, ((int64_t[]){9, 7, 5}), 3 * sizeof(int64_t));
    assert_int_equal(merge_rest(&merge, 2).before, 7);
}

TEST(stops_at_the_highest_floor)
{
    struct merge merge;
    struct id_list deep = list_of(0, (int64_t[]){2, 6, 8}, 3);
    struct id_list shallow = list_of(6, (int64_t[]){7}, 1);
    merge_init(&merge, &everything, 10);
    merge_add(&merge, &deep);
    merge_add(&merge, &shallow);
    assert_int_equal(merge.count, 2);
    struct window rest = merge_rest(&merge, 2);
    assert_int_equal(rest.before, 7); /* the floor's own id is still to come */
    assert_false(window_is_empty(&rest));
}

TEST(tells_an_empty_feed_from_a_missing_one)
{
    struct merge merge;
    merge_init(&merge, &everything, 10);
    struct window rest = merge_rest(&merge, 0);
    assert_true(window_is_empty(&rest));

    merge_raise_floor(&merge, ID_MAX);
    rest = merge_rest(&merge, 0);
    assert_int_equal(rest.before, ID_MAX);
}

TEST(a_poll_leaves_out_imports)
{
    int64_t live = id_at(ID_EPOCH_MS + 1);
    struct id_list list = list_of(0, (int64_t[]){live, id_for_import(ID_EPOCH_MS + 2, 0)}, 2);
    struct merge merge;
    merge_init(&merge, &(struct window){.before = ID_MAX, .polling = true}, 10);
    merge_add(&merge, &list);
    assert_int_equal(merge.count, 1);
    assert_int_equal(merge.ids[0], live);
}

TEST(a_source_that_gave_all_it_was_asked_for_may_have_more)
{
    struct merge merge;
    struct id_list list = {0};
    merge_init(&merge, &everything, 10);
    merge_add_newest(&merge, &(struct numbers){(int64_t[]){2, 7}, 2, 0}, 3);
    merge_to_list(&merge, &list);
    assert_int_equal(list.floor, 0);
    assert_int_equal(list.ids.count, 2);

    merge_add_newest(&merge, &(struct numbers){(int64_t[]){4, 6, 9}, 3, 0}, 3);
    merge_to_list(&merge, &list);
    assert_int_equal(list.floor, 4);
    assert_int_equal(list.ids.count, 3);
    assert_memory_equal(list.ids.items, ((int64_t[]){6, 7, 9}), 3 * sizeof(int64_t));
    numbers_fini(&list.ids);
}

TEST(the_list_of_a_full_merge_ends_at_its_last_id)
{
    struct merge merge;
    struct id_list list = {0};
    merge_init(&merge, &everything, 3);
    merge_add_sorted(&merge, &(struct numbers){(int64_t[]){1, 3, 5, 8}, 4, 0}, 0);
    merge_to_list(&merge, &list);
    assert_int_equal(list.floor, 3);
    assert_int_equal(list.ids.count, 2);
    assert_memory_equal(list.ids.items, ((int64_t[]){5, 8}), 2 * sizeof(int64_t));
    numbers_fini(&list.ids);
}

/* What Redis does to a timeline that has outgrown its cap. */
static void trim(struct id_list *list, size_t cap)
{
    numbers_sort(&list->ids);
    if (list->ids.count > cap && list->ids.items[list->ids.count - cap - 1] > list->floor)
        list->floor = list->ids.items[list->ids.count - cap - 1];
    numbers_drop_through(&list->ids, list->floor);
}

TEST(a_list_keeps_only_what_is_above_its_floor)
{
    struct numbers ids = {0};
    for (int64_t id = 1; id <= 9; id += 2)
        numbers_add(&ids, id);
    numbers_drop_through(&ids, 2);
    assert_int_equal(ids.count, 4);
    numbers_drop_through(&ids, 5);
    assert_int_equal(ids.count, 2);
    assert_int_equal(ids.items[0], 7);
    numbers_fini(&ids);
}

TEST(the_pulled_index_keeps_to_its_capacity)
{
    struct pulled_index index = {.capacity = 100};
    for (int64_t id = 1; id <= 5000; id++) {
        pulled_add(&index, id % 7, id);
        pulled_add(&index, id % 7, id);
        assert_in_range(index.count, 1, 100);
        assert_int_equal(index.count, id - index.floor);
    }
    assert_true(index.count >= 70);
    pulled_fini(&index);
}

/* Posts 1 to IDS, spread over a timeline and the pulled index as deliveries would leave them. */
struct world {
    int64_t author_of[IDS + 1];
    struct id_list timeline;
    int64_t built;
    struct pulled_index pulled;
};

static void make_world(struct world *world)
{
    *world = (struct world){.built = below(IDS), .pulled.capacity = (size_t)(1 + below(IDS))};
    for (int64_t id = 1; id <= IDS; id++) {
        int64_t author = world->author_of[id] = below(AUTHORS);
        bool pulled = below(3) == 0;
        if (pulled)
            pulled_add(&world->pulled, author, id);
        if (author < FOLLOWED && (!pulled || id <= world->built || below(10) == 0))
            numbers_add(&world->timeline.ids, id);
    }
    trim(&world->timeline, (size_t)below(IDS));
}

/* Walks down to the floor, checking each id. Returns the highest id that it has not covered. */
static int64_t walk_and_check(const struct world *world, struct window window)
{
    const struct numbers followed = {(int64_t[]){0, 1, 2}, FOLLOWED, FOLLOWED};
    int64_t expected = window.before - 1;
    struct merge merge;
    do {
        merge_init(&merge, &window, (size_t)(1 + below(MERGE_MAX)));
        merge_add(&merge, &world->timeline);
        pulled_merge(&world->pulled, &merge, &followed, world->built);
        size_t examined = merge.count > 0 ? (size_t)(1 + below((int64_t)merge.count)) : 0;
        for (size_t i = 0; i < examined; i++, expected--) {
            while (world->author_of[expected] >= FOLLOWED)
                expected--;
            assert_int_equal(merge.ids[i], expected);
        }
        window = merge_rest(&merge, examined);
    } while (window_reaches_above(&window, merge.floor));
    for (; expected >= window.before; expected--)
        assert_true(world->author_of[expected] >= FOLLOWED);
    return expected;
}

TEST(paging_equals_filtering_and_sorting_down_to_the_floor)
{
    for (int trial = 0; trial < 3000; trial++) {
        struct world world;
        make_world(&world);
        struct window window = {.after = below(IDS / 4), .before = IDS + 1 - below(IDS / 4)};
        int64_t floor = window.after > world.timeline.floor ? window.after : world.timeline.floor;
        if (world.pulled.floor > world.built && world.pulled.floor > floor)
            floor = world.pulled.floor;
        assert_int_equal(walk_and_check(&world, window),
                         floor < window.before ? floor : window.before - 1);
        numbers_fini(&world.timeline.ids);
        pulled_fini(&world.pulled);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_newest_first_and_each_once),
        cmocka_unit_test(stops_at_the_highest_floor),
        cmocka_unit_test(tells_an_empty_feed_from_a_missing_one),
        cmocka_unit_test(a_poll_leaves_out_imports),
        cmocka_unit_test(a_source_that_gave_all_it_was_asked_for_may_have_more),
        cmocka_unit_test(the_list_of_a_full_merge_ends_at_its_last_id),
        cmocka_unit_test(a_list_keeps_only_what_is_above_its_floor),
        cmocka_unit_test(the_pulled_index_keeps_to_its_capacity),
        cmocka_unit_test(paging_equals_filtering_and_sorting_down_to_the_floor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
