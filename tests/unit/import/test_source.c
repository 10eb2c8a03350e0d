#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buf.h"
#include "feedctl/import/source.h"

#define BYTES(literal) (&(struct buf){.data = (char *)(literal), .size = sizeof(literal) - 1})

/* "a b\n", as gzip -n packs it. */
#define GZIP_BODY "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\x54\x48\xe2\x02\0"
#define GZIP_TRAILER "\xa1\xe9\x8d\x2d\x04\x00\x00\x00"

/* "1=text " for each line, or "1:SIZE " for a long one, then "!error" if the reading fails. */
static struct buf transcribe(const struct buf *bytes, const char *encoding)
{
    int fd = memfd_create("input", 0);
    assert_int_equal(write(fd, bytes->data, bytes->size), bytes->size);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fd);

    struct buf transcript = {0};
    struct error error = {0};
    struct source *source = source_open(path, encoding, &error);
    for (struct line line; source != NULL && source_next(source, &line, &error);) {
        if (line.is_rest)
            buf_printf(&transcript, "+%zu ", line.size);
        else if (line.size > LINE_SIZE_MAX)
            buf_printf(&transcript, "%jd:cut ", (intmax_t)line.number);
        else if (line.size > 100)
            buf_printf(&transcript, "%jd:%zu ", (intmax_t)line.number, line.size);
        else
            buf_printf(&transcript, "%jd=%.*s ", (intmax_t)line.number, (int)line.size, line.text);
    }
    buf_printf(&transcript, "%s%s", error.status != STATUS_OK ? "!" : "", error.detail);
    if (source != NULL)
        source_close(source);
    close(fd);
    return transcript;
}

static void expect(const struct buf *bytes, const char *encoding, const char *expected)
{
    struct buf transcript = transcribe(bytes, encoding);
    assert_string_equal(transcript.data, expected);
    buf_fini(&transcript);
}

static void add_many(struct buf *bytes, const struct buf *part, size_t count)
{
    while (count-- > 0)
        buf_add(bytes, part->data, part->size);
}

static void every_line_end_counts_once(void **state)
{
    (void)state;
    expect(BYTES(""), NULL, "");
    expect(BYTES("a\nb\r\n\r\nc\rd"), NULL, "1=a 2=b 3= 4=c 5=d ");
    expect(BYTES("\xef\xbb\xbfx\r\n\xef\xbb\xbfy\r\n"), NULL, "1=x 2=y ");
}

static void a_long_line_comes_in_pieces(void **state)
{
    (void)state;
    struct buf bytes = {0};
    add_many(&bytes, BYTES("x"), LINE_SIZE_MAX);
    buf_add_string(&bytes, "\r\n\xef\xbb\xbf");
    add_many(&bytes, BYTES("x"), 3 * (size_t)LINE_SIZE_MAX);
    buf_add_string(&bytes, "\r\nlast");
    expect(&bytes, NULL, "1:262144 2:cut +262148 +262139 3=last ");
    buf_fini(&bytes);
}

static void gzip_must_be_whole(void **state)
{
    (void)state;
    expect(BYTES(GZIP_BODY GZIP_TRAILER GZIP_BODY GZIP_TRAILER), NULL, "1=a b 2=a b ");
    expect(BYTES(GZIP_BODY), NULL, "!the gzip file is cut short");
    expect(BYTES(GZIP_BODY "12345678"), NULL, "!the gzip file is damaged");
}

static void iconv_reads_other_encodings(void **state)
{
    (void)state;
    expect(BYTES("zo\xeb \x80"), "WINDOWS-1252", "1=zo\xc3\xab \xe2\x82\xac ");
    expect(BYTES("ta"), "WINDOWS-1258", "1=ta ");
    expect(BYTES("\xff\xfex\0\r\0\n\0y\0"), "UTF-16", "1=x 2=y ");
    expect(BYTES("a\nb\n\x81\nc"), "WINDOWS-1252", "1=a 2=b !line 3: it is not valid WINDOWS-1252");
    expect(BYTES("x\0\n\0y"), "UTF-16LE", "1=x !line 2: it is not valid UTF-16LE");
    expect(BYTES("a"), "", "!unknown encoding \"\"; iconv --list names the known ones");
}

static void characters_may_straddle_blocks(void **state)
{
    (void)state;
    struct buf bytes = {0};
    add_many(&bytes, BYTES("x"), 1);
    add_many(&bytes, BYTES("\x82\xa0"), 80000);
    buf_add_string(&bytes, "\nlast");
    expect(&bytes, "SHIFT_JIS", "1:240001 2=last ");
    buf_fini(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_end_counts_once),
        cmocka_unit_test(a_long_line_comes_in_pieces),
        cmocka_unit_test(gzip_must_be_whole),
        cmocka_unit_test(iconv_reads_other_encodings),
        cmocka_unit_test(characters_may_straddle_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
