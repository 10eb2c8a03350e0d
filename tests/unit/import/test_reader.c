#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "base/buf.h"
#include "base/mem.h"
#include "feed/fields.h"
#include "feedctl/import/layout.h"
#include "feedctl/import/reader.h"

static struct dialect dialect = {.type = &edge_type};
static struct reader reader;
static struct buf *notes;
static const char *unread;
static struct line last_line;

static bool on_bad_line(void *transcript, int64_t line, const struct error *cause,
                        struct error *error);

/*
 * A transcript has "a>b " for a follow, the JSON of any other row, "-" before one that has ended,
 * "(2) " for a note and "[2: cause] " for a bad line. It ends with "!error" if the reading fails.
 */
static bool take_row(void *transcript, const struct reader_row *row, struct error *error)
{
    char names[2][USER_NAME_MAX + 1];
    struct error cause;
    buf_add_string(transcript, row->has_ended ? "-" : "");
    if (row->type != &edge_type) {
        char *json = json_dumps(row->fields, JSON_COMPACT | JSON_SORT_KEYS);
        for (char *quote; (quote = strchr(json, '"')) != NULL;)
            *quote = '\'';
        buf_printf(transcript, "%s ", json);
        free(json);
    } else if (field_read_name(row->fields, "follower", names[0], USER_NAME_MAX, &cause) &&
               field_read_name(row->fields, "followee", names[1], USER_NAME_MAX, &cause)) {
        buf_printf(transcript, "%s>%s ", names[0], names[1]);
    } else {
        return on_bad_line(transcript, row->line, &cause, error);
    }
    return true;
}

static bool on_bad_line(void *transcript, int64_t line, const struct error *cause,
                        struct error *error)
{
    (void)error;
    buf_printf(transcript, "[%jd: %s] ", (intmax_t)line, cause->detail);
    return true;
}

static bool on_entry(void *transcript, const struct file_entry *entry, struct error *error)
{
    struct reader_row row;
    struct error cause;
    if (!reader_map(&reader, entry, &row, &cause))
        return on_bad_line(transcript, entry->line, &cause, error);
    take_row(transcript, &row, error);
    json_decref(row.fields);
    return true;
}

static void on_note(int64_t line, const char *text)
{
    (void)text;
    buf_printf(notes, "(%jd) ", (intmax_t)line);
}

static bool next_line(void *transcript, struct line *line, struct error *error)
{
    (void)transcript, (void)error;
    size_t size = strcspn(unread, "\n");
    if (*unread == '\0')
        return false;
    free((char *)last_line.text);
    *line = last_line =
        (struct line){last_line.number + 1, mem_copy(unread, size), size, false, "\n"};
    unread += size + (unread[size] == '\n');
    return true;
}

static struct buf transcribe(const char *file)
{
    struct buf transcript = {0};
    buf_add_string(&transcript, "");
    notes = &transcript;
    unread = file;
    last_line.number = 0;
    reader = (struct reader){dialect, .columns = json_object()};
    struct file_io io = {next_line, on_entry, on_bad_line, on_note, &transcript};
    struct error error;
    if (!reader_run(&reader, &io, &error))
        buf_printf(&transcript, "!%s", error.detail);
    json_decref(reader.columns);
    notes = NULL;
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
        "a|b\nc|d",
        "a|b|2024-01-02 10:00:00\nc|d|2024-01-02 10:00:00\n(2 rows)",
        "{\"from\": \"a\", \"to\": \"b\"}\n\n{\"followee\": \"d\", \"user\": \"c\"}",
        "[{\"from\": \"a\", \"to\": \"b\", \"x\": \"]}\\\"\"},\n [\"c\", \"d\"]]",
        "{\n \"from\": \"a\",\n \"to\": \"b\"\n}\n{\"from\": \"c\", \"to\": \"d\"}",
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
    expect("x|y|1 x|y|2\n{a} [b]", "x|y|1>x|y|2 {a}>[b] ");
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
        "followerId,followingId\na,b",
        "id,user_id,following_id\n1,a,b",
        "user_id,follower_id\nb,a",
        " follower_id | followee_id \n-------------+-------------\n           a |           b\n(1 row)",
        "+----+------+\n| to | from |\n+----+------+\n| b  | a    |\n+----+------+",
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
    expect("idol_id,follower_id\n1,2", "(1) 2>1 ");
    expect("fan idol\n1 2\n3", "(1) 1>2 [3: expected 2 columns separated by spaces, but found 1] ");
    expect_part("id,fan,idol\n1,2,3", "!line 1: this header leaves open");
    expect_part(",fan,idol\n0,2,3", "!line 1: this header leaves open");
    expect_part("fan,follower,since\n1,2,3", "--map follower=COLUMN. It has: fan, follower, since");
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
    expect_part("a\tb\nc\td\ne\t\t5", "[3: followee is empty]");
    expect_part("a,b\nAnn Lee,c\nd,e", "[2: follower contains a space]");
    expect_part("1 2\n3 x/y", "[2: followee contains a slash]");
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
    expect_part("1,2\n1.23457E+17,3", "[2: follower is \"1.23457E+17\", a number");
    expect_part("1,2\n3,4.0", "[2: followee is \"4.0\", a number");
    expect_part("1;2\n3;1,234,567", "[2: followee is \"1,234,567\", a number");
    expect_part("1;2\n3;25.000", "[2: followee is \"25.000\", a number");
    expect_part("1,2\n3,4\nNaN,5", "[3: follower is \"NaN\", which stands");
    expect_part("1,2\n3,4\n５,6", "[3: follower is \"５\", whose digits");
    expect("ann,nan\nnan,inf\n５,ann", "ann>nan nan>inf ５>ann ");
    expect_part("1,2\n#N/A,3", "[2: follower is \"#N/A\", which stands");
    expect_part("1\t2\n3\t\\N", "[2: followee is \"\\N\", which stands");
    expect_part("1 -> 2", "[1: followee is \"->\", which stands");
    expect_part("a\tb\n5 stars\tc\nd\te", "[2: follower contains a space]");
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

static int as_follows(void **state)
{
    (void)state;
    dialect = (struct dialect){.type = &edge_type};
    return 0;
}

static void map(const char *text)
{
    assert_true(dialect_add_map(&dialect, text, &(struct error){0}));
}

static void a_map_names_a_column(void **state)
{
    (void)state;
    static const char file[] = "id,account_id,Target_Account_ID\n1,10,20";
    expect_part(file, "It has: id, account_id, Target_Account_ID");
    map("follower=account_id");
    map("followee=target_account_id");
    expect(file, "10>20 ");
    expect_part("10,20\n10,21", "!line 1: this is no header");
    map("ignore=nothing");
    expect(file, "10>20 !--map ignore=nothing: the file has no such column");
    assert_false(dialect_add_map(&dialect, "text=body", &(struct error){0}));
}

static void a_row_that_is_not_in_force_is_marked(void **state)
{
    (void)state;
    expect("from,to,deleted_at\n1,2,\n1,3,2024-01-01\n1,4,NULL\n1,5,\\N\n1,6,0000-00-00 00:00:00",
           "1>2 -1>3 1>4 1>5 1>6 ");
    expect("fan,idol,IsActive\n1,2,t\n1,3,FALSE", "(1) 1>2 -1>3 ");
    expect("{\"from\":1,\"to\":2,\"deleted\":0}\n{\"from\":1,\"to\":3,\"deleted\":true}",
           "1>2 -1>3 ");
    expect("from,to,status\n1,2,Accepted\n1,3,pending", "1>2 -1>3 ");
    expect_part("from,to,status\n1,2,3", "[2: status is \"3\", which leaves open");
    expect_part("from,to,note,deleted\n1,2,5\" disk,yes", "[2: column 3 has a quote");
    map("ignore=status");
    map("deleted=gone");
    expect("from,to,status,gone\n1,2,3,\n1,3,3,x", "1>2 -1>3 ");
}

static void a_table_of_posts_keeps_its_text(void **state)
{
    (void)state;
    dialect.type = &post_type;
    expect("Our posts\nUser_ID;Body;lang\n7; a, b ;en\n\n8;\"one\n\n# two\";",
           "(1) {'author':'7','text':' a, b '} {'author':'8','text':'one\\n\\n# two'} ");
    expect("text,author\n#tag,ann\ntext,author\nNULL,ann",
           "{'author':'ann','text':'#tag'} {'author':'ann','text':'NULL'} ");
    expect("author,data,hidden\nann,\"{\"\"a\"\": 1}\",t",
           "{'author':'ann','data':{'a':1},'hidden':true} ");
    expect_part("author,text\nann,Hello, world",
                "[2: expected 2 columns separated by commas, but found 3]");
    expect_part("user,owner,text\n1,2,a",
                "author could be \"user\" or \"owner\"; say which with --map");
    expect_part("who,text\n1,a", "--map author=COLUMN. It has: who, text");
    expect_part("author,text,visibility\n1,a,direct", "[2: visibility is \"direct\"");
}

static void records_have_the_fields_of_their_type(void **state)
{
    (void)state;
    dialect.type = &any_record;
    expect(
        "type,user,target,author,key\nMute,a,b,,\nlike,a,,b,7",
        "{'target':'b','type':'Mute','user':'a'} {'author':'b','key':'7','type':'like','user':'a'} ");
    expect_part("user,target\na,b", "--type");
}

static void broken_json_is_named(void **state)
{
    (void)state;
    expect("[[1,2],\n[3,4]", "1>2 3>4 !the JSON is cut short after item 2");
    expect_part("[[1,2] [3,4]]", "!line 1: bad JSON after item 1: expected a comma or ]");
    expect_part("[[1,2],]", "expected an object");
    expect_part("[[1,2]] x", "expected the end of the file");
    expect_part("[\n[1,2],\n{\"from\": 3,},\n[5,6]]", "1>2 [3: item 2: bad JSON");
    expect("[]", "");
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
        cmocka_unit_test_teardown(a_map_names_a_column, as_follows),
        cmocka_unit_test_teardown(a_row_that_is_not_in_force_is_marked, as_follows),
        cmocka_unit_test_teardown(a_table_of_posts_keeps_its_text, as_follows),
        cmocka_unit_test_teardown(records_have_the_fields_of_their_type, as_follows),
        cmocka_unit_test_teardown(broken_json_is_named, as_follows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
