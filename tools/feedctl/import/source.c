#include "feedctl/import/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buf.h"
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
    struct buf line;
    int64_t lines_ended;
    bool after_cr; /* an LF now belongs to the same line end */
    bool in_cut;   /* the line that was last returned has not ended yet */
};

static bool open_decoder(struct source *source, const char *encoding, struct error *error)
{
    /* iconv would take "" for the locale's encoding, and "//IGNORE" as leave to drop bytes. */
    bool plain_name = encoding[0] != '\0' && strchr(encoding, '/') == NULL;
    if (!plain_name || (intptr_t)(source->decoder = iconv_open("UTF-8", encoding)) == -1)
        return error_set(error, STATUS_INVALID,
                         "unknown encoding \"%.100s\"; iconv --list names the known ones",
                         encoding);
    source->encoding = encoding;
    return true;
}

static bool open_file(struct source *source, const char *path, struct error *error)
{
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, STATUS_INVALID, "cannot open %.250s: %s", path, strerror(errno));
    source->file = mem_check(gzdopen(fd, "rb"));
    return true;
}

struct source *source_open(const char *path, const char *encoding, struct error *error)
{
    struct source *source = mem_new(sizeof *source);
    buf_reserve(&source->line, CUT_SIZE);
    if ((encoding == NULL || open_decoder(source, encoding, error)) &&
        open_file(source, path, error))
        return source;
    source_close(source);
    return NULL;
}

void source_close(struct source *source)
{
    if (source->file != NULL)
        gzclose(source->file);
    if (source->encoding != NULL)
        iconv_close(source->decoder);
    buf_fini(&source->line);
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
                         (intmax_t)source->lines_ended + 1, source->encoding);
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

/* Returns whether this byte completes a line. */
static bool take_byte(struct source *source, char byte)
{
    bool after_cr = source->after_cr;
    source->after_cr = byte == '\r';
    if (byte == '\n' && after_cr)
        return false;
    if (byte == '\n' || byte == '\r') {
        bool was_cut = source->in_cut;
        source->in_cut = false;
        source->lines_ended++;
        return !was_cut;
    }
    if (source->in_cut)
        return false;
    source->line.data[source->line.size++] = byte;
    source->in_cut = source->line.size == CUT_SIZE;
    return source->in_cut;
}

bool source_next(struct source *source, struct line *line, struct error *error)
{
    int64_t number = source->lines_ended + (source->in_cut ? 2 : 1);
    struct error failure = {0};
    bool complete = false;
    source->line.size = 0;
    while (!complete && fill(source, &failure))
        complete = take_byte(source, source->text[source->text_at++]);
    if (failure.status != STATUS_OK) {
        *error = failure;
        return false;
    }

    /* Files that were joined have a mark in the middle. */
    const struct buf *text = &source->line;
    bool marked = text->size >= MARK_SIZE && memcmp(text->data, BYTE_ORDER_MARK, MARK_SIZE) == 0;
    size_t start = marked ? MARK_SIZE : 0;
    *line = (struct line){number, text->data + start, text->size - start};
    return complete || text->size > 0;
}
