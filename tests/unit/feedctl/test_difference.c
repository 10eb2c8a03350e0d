#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/mem.h"
#include "feedctl/check/difference.h"

/* An id for each digit. */
static struct numbers ids_of(const char *digits)
{
    struct numbers ids = {0};
    for (; *digits != '\0'; digits++)
        numbers_add(&ids, *digits - '0');
    return ids;
}

static struct difference find(const char *served_digits, const char *expected_digits, size_t depth)
{
    struct numbers served = ids_of(served_digits);
    struct numbers expected = ids_of(expected_digits);
    struct difference difference = {0};
    difference_find(&difference, &served, &expected, depth);
    numbers_fini(&served);
    numbers_fini(&expected);
    return difference;
}

static void assert_ids(const struct numbers *ids, const char *digits)
{
    char text[16] = "";
    for (size_t i = 0; i < ids->count && i + 1 < sizeof text; i++)
        text[i] = (char)('0' + ids->items[i]);
    assert_string_equal(text, digits);
}

static void names_each_fault_down_to_the_depth(void **state)
{
    (void)state;
    static const struct {
        const char *served;
        const char *expected;
        size_t depth;
        const char *faults[FAULT_KINDS];
    } cases[] = {
        {"", "", 5, {"", "", ""}},         {"531", "135", 5, {"", "", ""}},
        {"", "13", 5, {"13", "", ""}},     {"53", "135", 5, {"1", "", ""}},
        {"541", "135", 5, {"3", "4", ""}}, {"5331", "135", 5, {"", "", "3"}},
        {"351", "135", 5, {"", "", "5"}},  {"9875", "89", 2, {"", "", ""}},
        {"97", "89", 2, {"8", "", ""}},    {"98", "79", 2, {"", "8", ""}},
        {"9", "89", 2, {"8", "", ""}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct difference difference = find(cases[i].served, cases[i].expected, cases[i].depth);
        for (int fault = 0; fault < FAULT_KINDS; fault++)
            assert_ids(&difference.posts[fault], cases[i].faults[fault]);
        difference_fini(&difference);
    }
}

static void keeps_only_what_two_looks_agree_on(void **state)
{
    (void)state;
    struct difference first = find("964", "2369", 9);
    struct difference second = find("9652", "2369", 9);
    struct difference third = find("93", "9", 9);
    difference_intersect(&first, &second);
    assert_ids(&first.posts[FAULT_MISSING], "3");
    assert_ids(&first.posts[FAULT_EXTRA], "");
    assert_false(difference_is_empty(&first));
    difference_intersect(&first, &third);
    assert_true(difference_is_empty(&first));
    difference_fini(&first);
    difference_fini(&second);
    difference_fini(&third);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_each_fault_down_to_the_depth),
        cmocka_unit_test(keeps_only_what_two_looks_agree_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
