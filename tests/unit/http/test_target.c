#include "unit.h"

#include <stdio.h>

#include "http/target.h"

static struct target target;
static struct error error;

static bool parse(const char *url)
{
    static char text[256];
    return target_parse(&target, text, (size_t)snprintf(text, sizeof text, "%s", url), &error);
}

TEST(an_escaped_separator_stays_in_its_part)
{
    assert_true(parse("/users/a%2Fb+c%3F?user=x%26y%3D+z&&flag"));
    assert_int_equal(target.segment_count, 2);
    assert_string_equal(target.segments[1], "a/b+c?");
    assert_int_equal(target.parameter_count, 2);
    assert_string_equal(target_value(&target, "user"), "x&y= z");
    assert_string_equal(target_value(&target, "flag"), "");
    assert_null(target_value(&target, "use"));
}

TEST(a_bad_escape_names_its_place)
{
    assert_false(parse("/feed?user=100%"));
    assert_non_null(strstr(error.detail, "user"));
    assert_false(parse("/users/a%00b"));
    assert_non_null(strstr(error.detail, "path"));
    assert_false(parse("/users/%g1"));
    assert_false(parse("*"));
}

TEST(only_listed_parameters_pass_and_only_starred_ones_repeat)
{
    assert_true(parse("/?id=a&user=b&id=c"));
    assert_true(target_check_parameters(&target, "user id*", &error));
    assert_false(target_check_parameters(&target, "user id", &error));
    assert_string_equal(error.detail, "id is given more than once");
    assert_false(target_check_parameters(&target, "users id*", &error));
    assert_non_null(strstr(error.detail, "unknown parameter \"user\""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_escaped_separator_stays_in_its_part),
        cmocka_unit_test(a_bad_escape_names_its_place),
        cmocka_unit_test(only_listed_parameters_pass_and_only_starred_ones_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
