#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "base/mem.h"
#include "feedctl/import/date.h"

#define NOON INT64_C(1709208000000) /* 2024-02-29T12:00:00Z */

static void reads_every_spelling(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t unix_ms;
    } cases[] = {
        {"2024-02-29T12:00:00Z", NOON},
        {"2024-02-29t12:00:00z", NOON},
        {"2024-02-29T12:00:00.5Z", NOON + 500},
        {"2024-02-29T12:00:00.123999999Z", NOON + 123},
        {"2024-02-29T17:30:00+05:30", NOON},
        {"2024-02-29T08:30:00-03:30", NOON},
        {"2024-03-01T02:00:00+1400", NOON},
        {"2024-02-29T11:59:60Z", NOON},
        {"2024-02-29 12:00:00", NOON},
        {"2024-02-29 13:00:00.25+01", NOON + 250},
        {"2024-02-29 12:19:32+00:19:32", NOON},
        {"2024-02-29 07:00:00 -0500", NOON},
        {" 2024-02-29 12:00 UTC ", NOON},
        {"2024-02-29", NOON - 12 * 3600 * 1000},
        {"1709208000", NOON},
        {"1709208000.25", NOON + 250},
        {"1709208000123", NOON + 123},
        {"1709208000123.9", NOON + 123},
        {"2000-01-01T00:00:00Z", 946684800000},
        {"9999-12-31T23:59:59.999Z", 253402300799999},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        int64_t unix_ms;
        struct error error;
        if (!date_parse("when", cases[i].text, strlen(cases[i].text), &unix_ms, &error))
            fail_msg("%s", error.detail);
        assert_int_equal(unix_ms, cases[i].unix_ms);
    }
}

static void names_the_cause_of_a_refusal(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "not a date"},
        {"01/02/2024", "not a date"},
        {"2023-02-29", "not a date"},
        {"2024-00-10", "not a date"},
        {"2024-01-00", "not a date"},
        {"2024-02-29T24:00:00Z", "not a date"},
        {"2024-02-29T12:00:00.Z", "not a date"},
        {"2024-02-29 12:00:00 IST", "not a date"},
        {"2024-02-29 12:00:00 UTC+2", "not a date"},
        {"2024-02-29 12:00:00+01 BC", "not a date"},
        {"20240229120000", "not a date"},
        {"-1709208000", "not a date"},
        {"99999999999999999999", "not a date"},
        {"2000-01-01T00:30:00+01:00", "before 2000"},
        {"20240229", "before 2000"},
        {"0", "before 2000"},
        {"1709208000123456", "seconds or milliseconds"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error;
        if (date_parse("when", cases[i][0], strlen(cases[i][0]), &(int64_t){0}, &error))
            fail_msg("%s was accepted", cases[i][0]);
        assert_non_null(strstr(error.detail, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_spelling),
        cmocka_unit_test(names_the_cause_of_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
