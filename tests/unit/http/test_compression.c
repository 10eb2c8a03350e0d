#include "unit.h"

#include "http/compression.h"

static bool accepts(const char *value)
{
    return compression_is_accepted(value, strlen(value));
}

static void gzip_must_be_named_with_a_weight_above_zero(void **state)
{
    (void)state;
    const char *yes[] = {"gzip",        "GZip",          "br, gzip",
                         ",, gzip ,br", "gzip;q=1.0,br", "br;q=0, gzip ; q=0.001",
                         "gzip;"};
    const char *no[] = {"",        ",",         ";",        "identity",
                        "gzipped", "br;q=gzip", "gzip;q=0", "gzip ; Q=0.000, br;q=1",
                        "gzip;q="};
    for (size_t i = 0; i < sizeof yes / sizeof yes[0]; i++)
        assert_true(accepts(yes[i]));
    for (size_t i = 0; i < sizeof no / sizeof no[0]; i++)
        assert_false(accepts(no[i]));
}

static void a_body_that_would_grow_is_left_as_it_is(void **state)
{
    (void)state;
    struct compression compression = {0};
    struct buf body = {0};
    buf_add_string(&body, "short");
    assert_false(compression_apply(&compression, &body));
    assert_string_equal(body.data, "short");
    buf_fini(&body);
    compression_fini(&compression);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_must_be_named_with_a_weight_above_zero),
        cmocka_unit_test(a_body_that_would_grow_is_left_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
