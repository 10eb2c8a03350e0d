#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "feedctl/import/post_line.h"

/* Takes ' for ", which keeps the cases readable. */
static bool parse(struct post_line *post, const char *json, struct error *error)
{
    char *text = mem_copy_string(json);
    for (char *quote; (quote = strchr(text, '\'')) != NULL;)
        *quote = '"';
    bool parsed = post_line_parse(post, &(struct line){1, text, strlen(text)}, error);
    free(text);
    return parsed;
}

static char *stand_in_key(const char *json, int64_t repeat)
{
    struct post_line post;
    assert_true(parse(&post, json, &(struct error){0}));
    char *key = post_line_stand_in_key(&post, repeat);
    post_line_fini(&post);
    return key;
}

static bool are_one_post(const char *a, const char *b)
{
    char *a_key = stand_in_key(a, 0);
    char *b_key = stand_in_key(b, 0);
    bool same = strcmp(a_key, b_key) == 0;
    free(a_key);
    free(b_key);
    return same;
}

static void numbers_stand_for_their_digits(void **state)
{
    (void)state;
    struct post_line post;
    assert_true(parse(&post,
                      "{'author': 9007199254740993, 'key': 7, 'text': 'hi', "
                      "'created_at': 1709208000.123}",
                      &(struct error){0}));
    assert_string_equal(post.author, "9007199254740993");
    assert_string_equal(post.content.key, "7");
    assert_int_equal(post.created_ms, 1709208000123);
    post_line_fini(&post);
}

static void a_refusal_names_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'text': 'hi'}", "author is missing"},
        {"{'author': 1.5, 'text': 'hi'}", "author must be"},
        {"{'author': 'a b', 'text': 'hi'}", "author contains a space"},
        {"{'author': 'a'}", "needs text or data"},
        {"{'author': 'a', 'text': 'hi', 'createdAt': 1}", "unknown field \"createdAt\""},
        {"{'author': 'a', 'text': 'hi', 'created_at': true}", "created_at must be"},
        {"{'author': 'a', 'text': 'hi', 'created_at': 1e300}", "created_at"},
        {"{'author': 'a', 'text': 'hi', 'created_at': '1999-12-31'}", "before 2000"},
        {"{'author': 'a', 'text': 'hi', 'key': ' 00.0'}", "key contains a space"},
        {"{'author': 'a', 'text': 'caf\xe9'}", "--encoding"},
        {"{'author': 'a', 'text': 'hi'", "bad JSON"},
        {"[{'author': 'a', 'text': 'hi'}]", "JSON array"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error;
        assert_false(parse(&(struct post_line){0}, cases[i][0], &error));
        if (strstr(error.detail, cases[i][1]) == NULL)
            fail_msg("%s: %s", cases[i][0], error.detail);
    }
}

static void a_post_is_known_by_meaning_not_spelling(void **state)
{
    (void)state;
    assert_true(are_one_post("{'author':1,'data':{'a':1,'b':2},'created_at':1709208000}",
                             "{'created_at':'2024-02-29 13:00+01','data':{'b':2,'a':1},"
                             "'text':'','author':'1','key':null}"));
    assert_true(
        are_one_post("{'author':'a','key':'k','text':'x'}", "{'author':'a','key':'k','text':'y'}"));
    assert_false(are_one_post("{'author':'a','text':'bc'}", "{'author':'ab','text':'c'}"));
    assert_false(are_one_post("{'author':'a','text':'k'}", "{'author':'a','text':'k','key':'k'}"));
    assert_false(are_one_post("{'author':'a','text':'x'}",
                              "{'author':'a','text':'x','created_at':1709208000}"));
}

/* If this changed, importing an old file again would double its posts. */
static void the_stand_in_key_is_pinned(void **state)
{
    (void)state;
    char *key = stand_in_key("{'author':'ann','text':'hi','created_at':1709208000}", 2);
    assert_string_equal(key, " 60d94b2ef1e9ec21d364e3f2535ffc98.2");
    free(key);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_stand_for_their_digits),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(a_post_is_known_by_meaning_not_spelling),
        cmocka_unit_test(the_stand_in_key_is_pinned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
