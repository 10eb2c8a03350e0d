#include "feedctl/import/source.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>
#include <zlib.h>

#include "base/mem.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    BLOCK_SIZE = 64 * 1024,
    MARK_SIZE = sizeof BYTE_ORDER_MARK - 1,
    CUT_SIZE = LINE_SIZE_MAX + MARK_SIZE + 1,
};

struct source {
    gzFile file;
    const char *encoding; /* NULL for UTF-8 */
    iconv_t decoder;
    char raw[BLOCK_SIZE]; /* read, and not yet decoded */
    size_t raw_size;
    char text[BLOCK_SIZE];
    size_t text_at;
    size_t text_size;
    char line[CUT_SIZE + 1];
    int64_t number;
    char last_byte;
    bool in_cut; /* the line that was last returned has not ended yet */
};

/* iconv would take "" for the locale's encoding, and "//IGNORE" as leave to drop bytes. */
struct source *source_open(const char *path, const char *encoding, struct error *error)
{
    struct source *source = mem_new(sizeof *source);
    source->file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (source->file == NULL) {
        error_format(error, STATUS_INVALID, "cannot open %.250s: %s", path, strerror(errno));
    } else if (encoding != NULL &&
               (encoding[0] == '\0' || strchr(encoding, '/') != NULL ||
                (intptr_t)(source->decoder = iconv_open("UTF-8", encoding)) == -1)) {
        error_format(error, STATUS_INVALID,
                     "unknown encoding \"%.100s\"; iconv --list names the known ones", encoding);
    } else {
        source->encoding = encoding;
        return source;
    }
    source_close(source);
    return NULL;
}

void source_close(struct source *source)
{
    gzclose(source->file);
    if (source->encoding != NULL)
        iconv_close(source->decoder);
    free(source);
}

/* Adds to the `*size` bytes in `block`, unless the file has ended. */
static bool read_more(struct source *source, char *block, size_t *size, struct error *error)
{
    int added = gzread(source->file, block + *size, (unsigned)(BLOCK_SIZE - *size));
    int code;
    gzerror(source->file, &code);
    if (code == Z_ERRNO)
        return error_set(error, STATUS_INVALID, "cannot read the file: %s", strerror(errno));
    if (code != Z_OK)
        return error_set(error, STATUS_INVALID, "the gzip file is %s",
                         code == Z_BUF_ERROR ? "cut short" : "damaged");
    *size += (size_t)added;
    return true;
}

/* Text up to a fault is handed on first, so that the fault gets the number of its own line. */
static bool decode_more(struct source *source, struct error *error)
{
    if (!read_more(source, source->raw, &source->raw_size, error))
        return false;
    char *from = source->raw;
    char *to = source->text;
    size_t room = BLOCK_SIZE;
    iconv(source->decoder, &from, &source->raw_size, &to, &room);
    if (source->raw_size == 0 && gzeof(source->file))
        iconv(source->decoder, NULL, NULL, &to, &room); /* it may hold back a last letter */
    memmove(source->raw, from, source->raw_size);
    source->text_size = BLOCK_SIZE - room;
    if (source->raw_size > 0 && from == source->raw && source->text_size == 0)
        return error_set(error, STATUS_INVALID, "line %jd: it is not valid %.100s",
                         (intmax_t)source->number, source->encoding);
    return true;
}

/* Whether there is text at hand. */
static bool fill(struct source *source, struct error *error)
{
    while (source->text_at == source->text_size) {
        if (gzeof(source->file) && source->raw_size == 0)
            return false;
        source->text_at = source->text_size = 0;
        bool read = source->encoding != NULL
                        ? decode_more(source, error)
                        : read_more(source, source->text, &source->text_size, error);
        if (!read)
            return false;
    }
    return true;
}

/* Gives the size of the text up to a line end or a cut, or -1 if the file has no more. */
static ssize_t take_text(struct source *source, char *gap, struct error *error)
{
    ssize_t size = 0;
    gap[0] = (char)(source->in_cut ? '\0' : source->last_byte);
    while (size < CUT_SIZE) {
        if (source->text_at == source->text_size && !fill(source, error))
            return size > 0 && error->status == STATUS_OK ? size : -1;
        char byte = source->text[source->text_at++];
        bool ends_crlf = source->last_byte == '\r' && byte == '\n';
        source->last_byte = byte;
        if (byte != '\n' && byte != '\r')
            source->line[size++] = byte;
        else if (ends_crlf)
            gap[1] = byte;
        else
            break;
    }
    return size;
}

bool source_next(struct source *source, struct line *line, struct error *error)
{
    source->number += !source->in_cut;
    *line = (struct line){source->number, source->line, .is_rest = source->in_cut};
    ssize_t size = take_text(source, line->gap, error);
    if (size < 0)
        return false;
    source->line[size] = '\0';
    line->size = (size_t)size;
    source->in_cut = size == CUT_SIZE;

    /* Files that were joined have a mark in the middle. */
    if (!line->is_rest && size >= MARK_SIZE && !memcmp(line->text, BYTE_ORDER_MARK, MARK_SIZE)) {
        memcpy(line->gap + strlen(line->gap), BYTE_ORDER_MARK, MARK_SIZE);
        line->text += MARK_SIZE;
        line->size -= MARK_SIZE;
    }
    return true;
}

bool line_check(const struct line *line, struct error *error)
{
    if (line->size > LINE_SIZE_MAX)
        return error_set(error, STATUS_TOO_LARGE, "it is longer than the limit of %d bytes",
                         LINE_SIZE_MAX);
    if (memchr(line->text, '\0', line->size) != NULL)
        return error_set(error, STATUS_INVALID,
                         "it holds a NUL byte, so this is not UTF-8 text; save the file as text, "
                         "or name its encoding, as in --encoding UTF-16");
    if (u8_check((const uint8_t *)line->text, line->size) != NULL)
        return error_set(error, STATUS_INVALID,
                         "it is not valid UTF-8; name the file's encoding, as in "
                         "--encoding WINDOWS-1252");
    return true;
}
