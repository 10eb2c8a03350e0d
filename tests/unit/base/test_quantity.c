#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/mem.h"
#include "base/quantity.h"

static void reads_numbers_as_people_write_them(void **state)
{
    (void)state;
    static const struct {
        enum quantity_kind kind;
        const char *text;
        int64_t value;
    } cases[] = {
        {QUANTITY_COUNT, "0", 0},
        {QUANTITY_COUNT, "010", 10},
        {QUANTITY_COUNT, "+5", 5},
        {QUANTITY_COUNT, "10_000", 10000},
        {QUANTITY_COUNT, "10k", 10000},
        {QUANTITY_COUNT, "10 K", 10000},
        {QUANTITY_COUNT, "2.5M", 2500000},
        {QUANTITY_COUNT, "800.0", 800},
        {QUANTITY_COUNT, "9223372036854775807", INT64_MAX},
        {QUANTITY_DURATION, "250ms", 250},
        {QUANTITY_DURATION, "0.125s", 125},
        {QUANTITY_DURATION, "5M", 300000},
        {QUANTITY_DURATION, "1.5h", 5400000},
        {QUANTITY_DURATION, "7 days", 604800000},
        {QUANTITY_SIZE, "256MB", 256 << 20},
        {QUANTITY_SIZE, "4 gib", INT64_C(4) << 30},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct quantity_range range = {cases[i].kind, 0, INT64_MAX};
        struct error error;
        int64_t value = -1;
        if (!quantity_parse("it", cases[i].text, range, &value, &error))
            fail_msg("%s", error.detail);
        assert_int_equal(value, cases[i].value);

        assert_true(
            quantity_parse("it", quantity_format(range.kind, value).text, range, &value, &error));
        assert_int_equal(value, cases[i].value);
    }
}

static void names_the_fix_for_what_it_refuses(void **state)
{
    (void)state;
    static const struct {
        enum quantity_kind kind;
        const char *text;
        const char *words;
    } cases[] = {
        {QUANTITY_COUNT, "1,000", "1_000"},
        {QUANTITY_COUNT, "1.000", "1_000"},
        {QUANTITY_COUNT, "1 000", "1_000"},
        {QUANTITY_COUNT, "1.000.000", "1_000"},
        {QUANTITY_DURATION, "1,5h", "1.5"},
        {QUANTITY_DURATION, "1.500s", "two ways"},
        {QUANTITY_COUNT, "", "whole number"},
        {QUANTITY_COUNT, "k", "whole number"},
        {QUANTITY_COUNT, "1.5", "whole number"},
        {QUANTITY_COUNT, "0x10", "whole number"},
        {QUANTITY_COUNT, "5s", "whole number"},
        {QUANTITY_COUNT, "0", "range 1 to 1000000"},
        {QUANTITY_COUNT, "-5", "range"},
        {QUANTITY_COUNT, "1000001", "range"},
        {QUANTITY_COUNT, "18446744073709551621", "range"},
        {QUANTITY_COUNT, "18446744073709552k", "range"},
        {QUANTITY_DURATION, "60", "one unit"},
        {QUANTITY_DURATION, "1h30m", "one unit"},
        {QUANTITY_DURATION, "1h", "range 1ms to 1000s"},
        {QUANTITY_SIZE, "256", "with a unit"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct quantity_range range = {cases[i].kind, 1, 1000000};
        struct error error = {0};
        int64_t value = 7;
        assert_false(quantity_parse("it", cases[i].text, range, &value, &error));
        assert_int_equal(value, 7);
        if (strstr(error.detail, cases[i].words) == NULL)
            fail_msg("%s", error.detail);
    }
}

static void prints_the_largest_whole_unit(void **state)
{
    (void)state;
    assert_string_equal(quantity_format(QUANTITY_COUNT, 10000).text, "10000");
    assert_string_equal(quantity_format(QUANTITY_DURATION, 90000).text, "90s");
    assert_string_equal(quantity_format(QUANTITY_DURATION, 604800000).text, "7d");
    assert_string_equal(quantity_format(QUANTITY_SIZE, 1536 << 20).text, "1536MB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_numbers_as_people_write_them),
        cmocka_unit_test(names_the_fix_for_what_it_refuses),
        cmocka_unit_test(prints_the_largest_whole_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
