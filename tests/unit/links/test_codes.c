#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "links/link.h"

static const uint8_t key[USER_HASH_KEY_SIZE] = {1, 2, 3};
static const uint8_t other_key[USER_HASH_KEY_SIZE] = {1, 2, 4};
static const int64_t code_count = INT64_C(3521614606208);

/* So no two counters have one code. */
static void a_code_gives_back_its_counter(void **state)
{
    (void)state;
    for (int64_t n = 0; n < 20000; n++) {
        int64_t counters[] = {n, code_count - 1 - n, n * 176080729};
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(counter_of(key, code_of(key, counters[i]).text), counters[i]);
    }
    assert_int_equal(counter_of(key, "abcdef"), -1);
    assert_int_equal(counter_of(key, "abcdef-"), -1);
    assert_int_equal(counter_of(key, "abcdefgh"), -1);
}

static void neighbours_and_other_keys_tell_nothing(void **state)
{
    (void)state;
    for (int place = 0; place < CODE_SIZE; place++) {
        int like_next = 0;
        int like_other = 0;
        for (int64_t n = 0; n < 6200; n++) {
            char own = code_of(key, n).text[place];
            like_next += own == code_of(key, n + 1).text[place];
            like_other += own == code_of(other_key, n).text[place];
        }
        assert_in_range(like_next, 60, 140);
        assert_in_range(like_other, 60, 140);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_code_gives_back_its_counter),
        cmocka_unit_test(neighbours_and_other_keys_tell_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
