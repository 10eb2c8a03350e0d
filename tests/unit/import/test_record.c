#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "feedctl/import/record.h"

/* Takes ' for ", which keeps the cases readable. */
static bool parse(struct record *post, const char *json, struct error *error)
{
    static const uint8_t hash_key[USER_HASH_KEY_SIZE];
    char *text = mem_copy_string(json);
    for (char *quote; (quote = strchr(text, '\'')) != NULL;)
        *quote = '"';
    json_t *fields = mem_check(json_loads(text, 0, NULL));
    json_object_set_new(fields, "type", json_string("post"));
    bool parsed = record_init(post, fields, hash_key, error);
    json_decref(fields);
    free(text);
    return parsed;
}

static char *stand_in_key(const char *json, int64_t repeat)
{
    struct record post;
    assert_true(parse(&post, json, &(struct error){0}));
    char *key = record_stored_key(&post, repeat);
    record_fini(&post);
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
    struct record post;
    assert_true(parse(&post,
                      "{'author': 9007199254740993, 'key': 7, 'text': 'hi', 'reply_to_author': 1, "
                      "'reply_to_key': 2}",
                      &(struct error){0}));
    assert_string_equal(post.user.name, "9007199254740993");
    assert_string_equal(post.draft.content.key, "7");
    assert_string_equal(post.draft.reply_to.author.name, "1");
    assert_string_equal(post.draft.reply_to.key, "2");
    record_fini(&post);
}

static void a_refusal_names_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'text': 'hi'}", "author is missing"},
        {"{'author': 1.5, 'text': 'hi'}", "author must be"},
        {"{'author': 'a b', 'text': 'hi'}", "author contains a space"},
        {"{'author': 'a'}", "needs text or data"},
        {"{'author': 'a', 'text': 'hi', 'key': ' 00.0'}", "key contains a space"},
        {"{'author': 'a', 'text': 'hi', 'reply_to': 7}", "--map reply_to_key=COLUMN"},
        {"{'author': 'a', 'text': 'hi', 'reply_to_key': 7}", "reply_to: author is missing"},
        {"{'author': 'a', 'text': 'hi', 'id': 7}", "--map key=id"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error;
        struct record post;
        assert_false(parse(&post, cases[i][0], &error));
        record_fini(&post);
        if (strstr(error.detail, cases[i][1]) == NULL)
            fail_msg("%s: %s", cases[i][0], error.detail);
    }
}

static void a_post_is_known_by_meaning_not_spelling(void **state)
{
    (void)state;
    assert_true(are_one_post("{'author':1,'data':{'a':1,'b':2},'created_at':1709208000000}",
                             "{'created_at':1709208000000,'data':{'b':2,'a':1},"
                             "'text':'','author':'1','key':null}"));
    assert_true(
        are_one_post("{'author':'a','key':'k','text':'x'}", "{'author':'a','key':'k','text':'y'}"));
    assert_false(are_one_post("{'author':'a','text':'bc'}", "{'author':'ab','text':'c'}"));
    assert_false(are_one_post("{'author':'a','text':'k'}", "{'author':'a','text':'k','key':'k'}"));
    assert_false(are_one_post("{'author':'a','text':'x'}",
                              "{'author':'a','text':'x','created_at':1709208000000}"));
}

/* If this changed, importing an old file again would double its posts. */
static void the_stand_in_key_is_pinned(void **state)
{
    (void)state;
    char *key = stand_in_key("{'author':'ann','text':'hi','created_at':1709208000000}", 2);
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
