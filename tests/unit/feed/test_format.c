/* These values are in users' databases and clients. They were computed apart from feedd's code. */
#include "unit.h"

#include "feed/content.h"
#include "feed/cursor.h"
#include "feed/entry.h"
#include "feed/id.h"
#include "feed/shard.h"
#include "feed/source.h"
#include "feed/timeline.h"
#include "feed/user.h"

static void assert_next(const struct walk *walk, const char *expected)
{
    struct buf next = {0};
    walk_to_next(walk, &next);
    assert_string_equal(next.data, expected);
    buf_fini(&next);
}

TEST(a_users_number_is_siphash_2_4)
{
    const uint8_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int64_t number = user_number(counting, (const char *)counting, 15);
    assert_int_equal(number, UINT64_C(0xa129ca6149be45e5)); /* the algorithm's own test vector */
    assert_int_equal(shard_of_user(number), 0xe5);
}

TEST(a_sources_number_is_that_of_its_kind_and_name)
{
    const uint8_t key[16] = {1};
    assert_int_equal(topic_number(key, "Straße"), user_number(key, "topic/strasse", 13));
    assert_int_equal(group_number(key, "Choir"), user_number(key, "group/Choir", 11));
    assert_int_equal(list_number(key, "Work"), user_number(key, "list/Work", 9));
    assert_int_equal(reaction_tag((struct word){"heart", 5}), UINT64_C(0xdc10b93e85bb952f));
}

TEST(shards_of_posts)
{
    assert_int_equal(shard_of_post(1), 243);
    assert_int_equal(shard_of_post(1785612345678901248), 165);
    assert_int_equal(shard_of_post(ID_MAX), 145);
}

TEST(the_layout_of_an_id)
{
    int64_t id = INT64_C(1000) << 21 | 5 << 10 | 3;
    assert_int_equal(id_time_ms(id), 946684801000);
    assert_int_equal(id_node(id), 3);
    assert_false(id_is_imported(id));
    assert_int_equal(id_for_import(946684801000, 513), INT64_C(1000) << 21 | 1 << 10 | 513);
    assert_int_equal(id_time_ms(id_for_import(946684801000, ID_IMPORT_OFFSETS - 1)), 946684801000);
}

TEST(cursors)
{
    struct walk walk = {.window = {.before = 900}, .newer = 500};
    assert_string_equal(walk_to_newer(&walk).text, "AQAAAAAAAAH09Tpv");
    assert_next(&walk, "AgAAAAAAAAOEAAAAAAAAAfSHZyM");
    walk = (struct walk){.window = {.after = 500, .before = 900, .polling = true}, .newer = 700};
    assert_next(&walk, "AwAAAAAAAAOEAAAAAAAAArwAAAAAAAAB9Lg4qA");
    assert_string_equal(list_position_to_next(&(struct list_position){77, -5}).text,
                        "BAAAAAAAAABN__________vEE0g");
}

TEST(the_fingerprint_of_a_request)
{
    struct content content = {.text = (char *)"hi", .data = (char *)"{\"b\":2,\"a\":1}"};
    assert_int_equal(draft_fingerprint(&(struct draft){.content = content}),
                     UINT64_C(0x7a9db005817597f8));
}

TEST(the_layout_of_a_timeline)
{
    char bytes[112] = {[7] = 1,  [15] = 2, [23] = 3, [31] = 4,  [39] = 5,
                       [47] = 6, [55] = 8, [63] = 9, [102] = 1, [111] = 7};
    struct timeline timeline = {0};
    assert_false(timeline_decode(&timeline, bytes, sizeof bytes)); /* as 0.1.0 wrote it */
    bytes[40] = (char)0x80;
    assert_false(timeline_decode(&timeline, bytes, 88));
    assert_false(timeline_decode(&timeline, bytes, 111));
    assert_true(timeline_decode(&timeline, bytes, sizeof bytes));
    assert_int_equal(timeline.generation.server, 1);
    assert_int_equal(timeline.generation.epoch, 2);
    assert_int_equal(timeline.build_id, 3);
    assert_int_equal(timeline.list.floor, 4);
    assert_int_equal(timeline.built, 5);
    assert_int_equal(timeline.journal.count, 6);
    assert_int_equal(timeline.journal.latest[0].key, 8);
    assert_int_equal(timeline.journal.latest[0].value, 9);
    assert_int_equal(timeline.list.ids.count, 2);
    assert_int_equal(timeline.list.ids.items[0], 256);
    timeline_fini(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_users_number_is_siphash_2_4),
        cmocka_unit_test(a_sources_number_is_that_of_its_kind_and_name),
        cmocka_unit_test(shards_of_posts),
        cmocka_unit_test(the_layout_of_an_id),
        cmocka_unit_test(cursors),
        cmocka_unit_test(the_fingerprint_of_a_request),
        cmocka_unit_test(the_layout_of_a_timeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
