/* The rules for what callers send: names, content, scopes and how much. */
#include "unit.h"

#include "base/mem.h"
#include "feed/fields.h"
#include "feed/post.h"
#include "feed/quota.h"
#include "feed/scope.h"

static struct error error;

static bool is_user_id(const char *name)
{
    return name_check("user", name, strlen(name), USER_NAME_MAX, &error);
}

static bool parse(struct content *content, const char *json)
{
    static const char *const fields[] = {"text", "data", "key", NULL};
    json_t *object = content_parse_object(json, strlen(json), fields, &error);
    bool valid = object != NULL && content_init(content, object, &error);
    json_decref(object);
    return valid;
}

TEST(user_ids_that_apps_have)
{
    const char *good[] = {"42", "auth0|5f7c", "did:plc:ab12", "zoë@example.org", "...", "{a}'\"%*"};
    for (size_t i = 0; i < ARRAY_SIZE(good); i++)
        assert_true(is_user_id(good[i]));
}

TEST(a_bad_user_id_is_told_why)
{
    const char *bad[][2] = {
        {"", "empty"},      {"a b", "space"},          {"a/b", "slash"},
        {"a\n", "control"}, {"\x7f", "control"},       {"a\xc2\x85", "control"},
        {"a\xc2", "UTF-8"}, {"\xed\xa0\x80", "UTF-8"}, {".", "\".\""},
        {"..", "\"..\""},
    };
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        assert_false(is_user_id(bad[i][0]));
        assert_non_null(strstr(error.detail, bad[i][1]));
    }
}

TEST(a_number_stored_with_another_name_is_refused)
{
    struct user user = {.name = "alice"};
    assert_null(user_check_stored_name(&user, "", &error));
    assert_null(user_check_stored_name(&user, "alice", &error));
    assert_int_equal(user_check_stored_name(&user, "Alice", &error)->status, STATUS_USER_COLLISION);
}

TEST(bad_content_is_told_why)
{
    const char *bad[][2] = {
        {"[]", "object"},
        {"{\"txet\":\"a\"}", "txet"},
        {"{\"text\":1}", "text must"},
        {"{\"text\":\"a\",\"data\":[]}", "data must"},
        {"{\"text\":\"a\\u0000\"}", "\\u0000"},
        {"{\"data\":{\"a\":1,\"a\":2}}", "duplicate"},
        {"{\"data\":{\"a\":9223372036854775808}}", "too big"},
        {"{\"data\":{},\"key\":\"a b\"}", "key contains"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        struct content content;
        assert_false(parse(&content, bad[i][0]));
        assert_non_null(strstr(error.detail, bad[i][1]));
    }
}

TEST(a_post_is_rendered_as_it_was_given)
{
    struct content content;
    assert_true(parse(
        &content, "{\"text\": \"a\\\"\\né\", \"data\": {\"z\": 1, \"a\": [0.5]}, \"key\": \"k\"}"));
    struct user author = {.name = "al\"ice"};
    struct post post = post_as_published(INT64_C(1678) << 21, &author, &content);
    struct buf json = {0};
    buf_add_string(&json, "{");
    post_render_stored(&post, &json);
    post_render_counts(&(struct counts){INT64_MAX, 0, 10}, true, &json);
    assert_string_equal(json.data,
                        "{\"id\":\"3519021056\",\"author\":\"al\\\"ice\",\"text\":\"a\\\"\\né\","
                        "\"data\":{\"z\":1,\"a\":[0.5]},\"key\":\"k\","
                        "\"created_at\":\"2000-01-01T00:00:01.678Z\","
                        "\"counts\":{\"likes\":9223372036854775807,\"replies\":0,"
                        "\"reposts\":10,\"partial\":true");
    buf_fini(&json);
    content_fini(&content);
}

TEST(text_is_escaped_as_jansson_escapes_it)
{
    for (char character = 1; character < 127; character++) {
        char text[] = {'a', character, '\xc3', '\xa9', '\0'};
        json_t *string = json_string(text);
        char *expected = json_dumps(string, JSON_ENCODE_ANY);
        struct buf json = {0};
        text_render(text, &json);
        assert_string_equal(json.data, expected);
        buf_fini(&json);
        free(expected);
        json_decref(string);
    }
}

TEST(scopes)
{
    unsigned scopes;
    assert_true(scope_parse(" read  post ", &scopes));
    assert_int_equal(scopes, SCOPE_READ | SCOPE_POST);
    assert_false(scope_parse("openid graph rea", &scopes));
    assert_int_equal(scopes, SCOPE_GRAPH);
    assert_string_equal(scope_name(SCOPE_REACT), "react");
}

TEST(a_quota_allows_a_minutes_worth_and_then_refills)
{
    int64_t full_at = 0;
    for (int i = 0; i < 60; i++)
        assert_int_equal(quota_spend(&full_at, 5000000, 60), 0);
    assert_int_equal(quota_spend(&full_at, 5000000, 60), 1000000);
    assert_int_equal(quota_spend(&full_at, 5999999, 60), 1);
    assert_int_equal(quota_spend(&full_at, 6000000, 60), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(user_ids_that_apps_have),
        cmocka_unit_test(a_bad_user_id_is_told_why),
        cmocka_unit_test(a_number_stored_with_another_name_is_refused),
        cmocka_unit_test(bad_content_is_told_why),
        cmocka_unit_test(a_post_is_rendered_as_it_was_given),
        cmocka_unit_test(text_is_escaped_as_jansson_escapes_it),
        cmocka_unit_test(scopes),
        cmocka_unit_test(a_quota_allows_a_minutes_worth_and_then_refills),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
