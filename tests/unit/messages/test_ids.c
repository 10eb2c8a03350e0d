#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "messages/message.h"

/* With another id, two users would lose the pair that they have stored. */
static void a_pairs_id_is_part_of_the_format(void **state)
{
    (void)state;
    assert_int_equal(pair_id(5, -7), INT64_C(8316228998230715778));
    assert_int_equal(pair_id(-7, 5), pair_id(5, -7));
    assert_true(is_pair(pair_id(5, -7)));
}

static void a_groups_id_is_positive_and_no_pairs(void **state)
{
    (void)state;
    assert_int_equal(group_id_from(0), INT64_C(1) << 61);
    assert_int_equal(group_id_from(-1), PAIR_BIT - 1);
    assert_false(is_pair(group_id_from(INT64_MAX)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pairs_id_is_part_of_the_format),
        cmocka_unit_test(a_groups_id_is_positive_and_no_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
