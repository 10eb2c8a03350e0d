#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"
#include "base/mem.h"
#include "feedctl/import/edges.h"
#include "feedctl/import/layout.h"

/* A transcript has "a>b " for a follow, "(2) " for a note, "[2: cause] " for a bad line, and ends
 * with "!error" if the reading fails. */
static bool on_follow(void *transcript, const char *follower, const char *followee,
                      struct error *error)
{
    (void)error;
    buf_printf(transcript, "%s>%s ", follower, followee);
    return true;
}

static bool on_bad_line(void *transcript, int64_t line, const struct error *cause,
                        struct error *error)
{
    (void)error;
    buf_printf(transcript, "[%jd: %s] ", (intmax_t)line, cause->detail);
    return true;
}

static void on_note(void *transcript, int64_t line, const char *text)
{
    (void)text;
    buf_printf(transcript, "(%jd) ", (intmax_t)line);
}

static struct buf transcribe(const char *file)
{
    struct buf transcript = {0};
    buf_add_string(&transcript, "");
    struct edges *edges =
        edges_new((struct edge_sink){on_follow, on_bad_line, on_note, &transcript});
    struct error error;
    bool going = true;
    for (int64_t number = 1; going && *file != '\0'; number++) {
        size_t size = strcspn(file, "\n");
        going = edges_add(edges, &(struct line){number, file, size}, &error);
        file += size + (file[size] == '\n');
    }
    if (!going || !edges_end(edges, &error))
        buf_printf(&transcript, "!%s", error.detail);
    edges_free(edges);
    return transcript;
}

static void expect(const char *file, const char *expected)
{
    struct buf transcript = transcribe(file);
    assert_string_equal(transcript.data, expected);
    buf_fini(&transcript);
}

static void expect_part(const char *file, const char *part)
{
    struct buf transcript = transcribe(file);
    if (strstr(transcript.data, part) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", transcript.data, part);
    buf_fini(&transcript);
}

static void every_separator_gives_the_same(void **state)
{
    (void)state;
    static const char *const files[] = {
        "a b\nc d",
        "  a \t b  \nc\td\t",
        "a\tb\nc\td",
        "a\tb\nc d",
        "a,b\nc,d",
        "a , b\nc, d,",
        "a;b;0,5\nc;d;1,5",
        "\"a\",\"b\"\n\"c\" , \"d\"",
        "\"a\" \"b\"\n\"c\"\t\"d\"",
        "a,b\nc d",
        "a,b,2024-01-02 10:00\nc,d,5\" disk",
        "a b {\"weight\": 1, \"x\": 2}\nc d {\"weight\": 1, \"x\": 2}",
        "# one\n\n% two\na b\n \t\n  # caf\xe9\nc d\n",
        ",,\na,b,\n\"\",\"\"\nc,d,",
        "a,b,\"one\n\n# two\nx,y \"\"z\"\"\"\nc,d,",
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        expect(files[i], "a>b c>d ");
    expect("", "");
}

static void ids_keep_their_characters(void **state)
{
    (void)state;
    expect("007 7\n7 auth0|5f\nzo\xc3\xab@x.org #tag", "007>7 7>auth0|5f zo\xc3\xab@x.org>#tag ");
    expect("\"#tag\",\"a,b\"\n\"x\"\"y\",c;d", "#tag>a,b x\"y>c;d ");
    expect("a b\nc,d e;f\ng h", "a>b c,d>e;f g>h ");
}

static void a_named_header_picks_the_columns(void **state)
{
    (void)state;
    static const char *const files[] = {
        "follower followee\na b",
        "Followee,FOLLOWER\nb,a",
        "target_id;source_id\nb;a",
        "To ID\tFrom ID\nb\ta",
        "id,follower_id,followed_id\n1,a,b",
        "Full name,source,to,from\nAnn Lee,web,b,a",
        "#,follower,followee\n1,a,b",
        "when FromNodeId ToNodeId\n1 a b",
        "# followee follower\nb a",
        "# followee follower\nfrom to\na b",
        "from,to\na,b\nFrom,To",
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        expect(files[i], "a>b ");
    expect("follower,followee\nfrom,to", "from>to ");
    expect("from,to", "");
}

static void a_title_is_skipped_and_noted(void **state)
{
    (void)state;
    expect("Our graph\nfollower followee\na b", "(1) a>b ");
    expect("Follows from May to June\n\nsep=;\nto;from\nb;a", "(1) (3) a>b ");
    expect("Made,today\nBy,Ann\nfrom,to\n1,2", "(1) (2) 1>2 ");
    expect("2024 export, final\nuser,friend\n1,2", "(1) (2) 1>2 ");
}

static void words_above_numbers_are_a_header(void **state)
{
    (void)state;
    expect("fan idol\n1 2\n3 4", "(1) 1>2 3>4 ");
    expect("Fan ID,Idol ID,Since\n1,2,x\nFan ID,Idol ID,Since", "(1) 1>2 ");
    expect("user_id,follower_id\n1,2", "(1) 2>1 ");
    expect("fan idol\n1 2\n3", "(1) 1>2 [3: expected 2 columns separated by spaces, but found 1] ");
    expect_part("id,fan,idol\n1,2,3", "!line 1: this header leaves open");
    expect_part(",fan,idol\n0,2,3", "!line 1: this header leaves open");
    expect_part("user,follower,since\n1,2,3", "!line 1: this header leaves open");
}

static void a_doubtful_line_is_refused(void **state)
{
    (void)state;
    static const char *const files[] = {
        "user,friend\nann,bob",  "fan idol\nu1 u2\nu3 u4",  "My little network\nann bob\nbob cy",
        "Export 2024\n1 2\n3 4", "fan idol\n1 2\n3 4\n5 x", "1 2\nfrom to\n3 4",
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        expect_part(files[i], "!line 1: \"");
    expect_part("a b\nc d\nfrom to\ne f", "!line 2: \"c d\" may be a follow");
    expect_part("a b\nc d\ne f\n1 2", "!line 2: \"c d\" may be a follow");
}

static void a_first_follow_is_not_lost(void **state)
{
    (void)state;
    expect("ann bob\n1 2\nbob 1", "ann>bob 1>2 bob>1 ");
    expect("user friend\nfriend ann", "user>friend friend>ann ");
    expect("1 ann\n2 3\nann 3", "1>ann 2>3 ann>3 ");
}

static void a_bad_line_is_named(void **state)
{
    (void)state;
    expect_part("a,b\nc\nd,e", "a>b [2: expected 2 columns separated by commas, but found 1] d>e");
    expect_part("a,b\nc,d\n(2 rows)", "[3: expected 2 columns separated by commas");
    expect_part("a\tb\nc\td\ne\t\t5", "[3: the followee is empty]");
    expect_part("a,b\nAnn Lee,c\nd,e", "[2: the follower contains a space]");
    expect_part("1 2\n3 x/y", "[2: the followee contains a slash]");
    expect_part("a,b\n\"c,d\ne,f", "[2: the quote in column 1 is not closed] e>f");
    expect_part("a,b\nc,d\"\ne,f", "[2: column 2 has a quote in the wrong place] e>f");
    expect_part("a b\nzo\xeb c", "[2: it is not valid UTF-8");
    expect_part("from,to\na,b\nto,from", "[3: it looks like a header");
    expect_part("a,b,\"x\nc,d,y", "!line 1: a quote is opened");
    expect_part("a,b,\"x\nc,d,\"y\ne,f,z", "!line 1: a quote is opened");
}

static void what_a_spreadsheet_made_of_an_id_is_refused(void **state)
{
    (void)state;
    expect_part("1,2\n1.23457E+17,3", "[2: the follower is \"1.23457E+17\", a number");
    expect_part("1,2\n3,4.0", "[2: the followee is \"4.0\", a number");
    expect_part("1;2\n3;1,234,567", "[2: the followee is \"1,234,567\", a number");
    expect_part("1;2\n3;25.000", "[2: the followee is \"25.000\", a number");
    expect_part("1,2\n3,4\nNaN,5", "[3: the follower is \"NaN\", which stands");
    expect_part("1,2\n3,4\n５,6", "[3: the follower is \"５\", whose digits");
    expect("ann,nan\nnan,inf\n５,ann", "ann>nan nan>inf ５>ann ");
    expect_part("1,2\n#N/A,3", "[2: the follower is \"#N/A\", which stands");
    expect_part("1\t2\n3\t\\N", "[2: the followee is \"\\N\", which stands");
    expect_part("1 | 2", "[1: the followee is \"|\", which stands");
    expect_part("a\tb\n5 stars\tc\nd\te", "[2: the follower contains a space]");
    expect("1e5 1.05\n192.168.100.200 1.0.0", "1e5>1.05 192.168.100.200>1.0.0 ");
}

static void lines_below_the_top_are_read_alike(void **state)
{
    (void)state;
    struct buf file = {0};
    for (int i = 0; i < LAYOUT_LINES; i++)
        buf_printf(&file, "%d,x\n", i);
    buf_add_string(&file, "# note\na,b,\"one\ntwo\"\nfrom,to\nc,");
    expect_part(file.data, "99>x a>b [104: it looks like a header");
    for (int i = 0; i < LINE_SIZE_MAX; i++)
        buf_add_string(&file, "d");
    expect_part(file.data, "[105: it is longer than the limit");
    buf_fini(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_separator_gives_the_same),
        cmocka_unit_test(ids_keep_their_characters),
        cmocka_unit_test(a_named_header_picks_the_columns),
        cmocka_unit_test(a_title_is_skipped_and_noted),
        cmocka_unit_test(words_above_numbers_are_a_header),
        cmocka_unit_test(a_doubtful_line_is_refused),
        cmocka_unit_test(a_first_follow_is_not_lost),
        cmocka_unit_test(a_bad_line_is_named),
        cmocka_unit_test(what_a_spreadsheet_made_of_an_id_is_refused),
        cmocka_unit_test(lines_below_the_top_are_read_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
