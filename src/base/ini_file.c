/*
 * inih splits the file into sections, names and values. Left to itself it would cut long lines,
 * pass over text after a [section] and look for comments inside quotes, so each line is checked on
 * its way in and each value is cleaned on its way out.
 */
#include "base/ini_file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"

#define BLANKS " \t"
#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\u00a0"

struct parse {
    const struct ini_file_reader *reader;
    const char *rest; /* of the file */
    int line;
};

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The cause if inih would misread the line, else NULL. */
static const char *check_line(const char *line)
{
    line += strspn(line, BLANKS);
    if (line[0] != '[')
        return NULL;
    const char *end = strchr(line, ']');
    if (end == NULL)
        return "the section's name has no closing ]";
    end += 1 + strspn(end + 1, BLANKS);
    return *end == '\0' || is_one_of(*end, ";#") ? NULL : "a [section] needs a line of its own";
}

/* Hands inih one line, or an empty one in place of a bad one. */
static char *next_line(char *line, int capacity, void *context)
{
    struct parse *parse = context;
    if (parse->rest[0] == '\0')
        return NULL;
    size_t size = strcspn(parse->rest, "\r\n");
    bool fits = size <= INI_FILE_MAX_LINE && size < (size_t)capacity;
    *(char *)mempcpy(line, parse->rest, fits ? size : 0) = '\0';
    parse->rest += size;
    parse->rest += starts_with(parse->rest, "\r\n") ? 2 : parse->rest[0] != '\0';
    parse->line++;

    const char *cause = fits ? check_line(line) : "the line is longer than 8192 bytes";
    if (cause != NULL) {
        parse->reader->on_mistake(parse->reader->context, parse->line, NULL, NULL, cause);
        line[0] = '\0';
    }
    return line;
}

/* After "=" the quote is libpq's, in which a backslash protects the next character. */
static char *closing_quote(char *quote, bool has_escapes)
{
    for (char *c = quote + 1; *c != '\0'; c += has_escapes && c[0] == '\\' && c[1] != '\0' ? 2 : 1)
        if (*c == *quote)
            return c;
    return NULL;
}

/* Quotes and comments start only between words. False if a quote is left open. */
static bool cut_comment(char *value)
{
    char *end = value;
    char before = ' ';
    for (char *c = value; *c != '\0' && !(is_one_of(*c, ";#") && is_one_of(before, BLANKS)); c++) {
        bool quoted = is_one_of(*c, "\"'") && is_one_of(before, BLANKS ",=");
        if (quoted && (c = closing_quote(c, before == '=')) == NULL)
            return false;
        if (!is_one_of(*c, BLANKS))
            end = c + 1;
        before = (char)(quoted ? ' ' : *c);
    }
    *end = '\0';
    return true;
}

/* Cleans a value in place. Returns the cause if it cannot be read, else NULL. */
static const char *clean_value(char *value)
{
    if (is_one_of(value[0], ";#") && value[1] != '\0' && !is_one_of(value[1], BLANKS ";#"))
        return "this may be a value or a comment; quote a value, or put a space after ; or #";
    if (starts_with(value, "“") || starts_with(value, "‘") || starts_with(value, "„"))
        return "the value has curly quotes; use straight ones, or none";
    if (!cut_comment(value))
        return "a quote is not closed";

    size_t size = strlen(value);
    if (is_one_of(value[0], "\"'") && closing_quote(value, false) == value + size - 1) {
        memmove(value, value + 1, size - 2);
        value[size - 2] = '\0';
    }
    return NULL;
}

/* A name with a dot in it brings its own section. */
static void make_key(struct buf *key, const char *section, const char *name)
{
    section += strspn(section, BLANKS);
    size_t size = strlen(section);
    while (size > 0 && is_one_of(section[size - 1], BLANKS))
        size--;
    if (size > 0 && strchr(name, '.') == NULL)
        buf_printf(key, "%.*s.", (int)size, section);
    buf_add_string(key, name);
    for (size_t i = 0; i < key->size; i++)
        key->data[i] = (char)tolower((unsigned char)key->data[i]);
}

static int on_pair(void *context, const char *section, const char *name, const char *raw_value)
{
    const struct parse *parse = context;
    const struct ini_file_reader *reader = parse->reader;
    char *value = mem_copy_string(raw_value);
    const char *cause = value != NULL ? clean_value(value) : "expected NAME = VALUE or [section]";
    struct buf key = {0};
    make_key(&key, section, name);
    bool odd_key = strstr(key.data, NO_BREAK_SPACE) != NULL;
    if (odd_key || (cause == NULL && strstr(value, NO_BREAK_SPACE) != NULL))
        cause = "the line has a no-break space, as text from a web page may; type a plain one";
    if (odd_key || value == NULL)
        reader->on_mistake(reader->context, parse->line, NULL, NULL, cause);
    else if (cause != NULL)
        reader->on_mistake(reader->context, parse->line, key.data, raw_value, cause);
    else
        reader->on_entry(reader->context, parse->line, key.data, value);
    buf_fini(&key);
    free(value);
    return 1;
}

/* `text` is zeroed, with room for one byte past the limit. */
static bool read_text(const char *path, char *text, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return error_set(error, STATUS_INVALID, "cannot open the file: %s", strerror(errno));
    size_t size = fread(text, 1, INI_FILE_MAX_SIZE + 1, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause != 0)
        return error_set(error, STATUS_INVALID, "cannot read the file: %s", strerror(cause));
    if (size > INI_FILE_MAX_SIZE)
        return error_set(error, STATUS_INVALID, "the file is larger than 1 MB");
    if (strlen(text) != size)
        return error_set(error, STATUS_INVALID, "the file has NUL bytes; save it as UTF-8");
    return true;
}

bool ini_file_read(const char *path, const struct ini_file_reader *reader, struct error *error)
{
    ini_max_line = INI_FILE_MAX_LINE + 1;
    ini_allow_multiline = false;
    ini_allow_inline_comments = false;
    ini_allow_no_value = true;

    char *text = mem_new(INI_FILE_MAX_SIZE + 1);
    bool readable = read_text(path, text, error);
    struct parse parse = {reader, text + (starts_with(text, BOM) ? strlen(BOM) : 0), 0};
    int bad_line = readable ? ini_parse_stream(next_line, &parse, on_pair, &parse) : 0;
    if (bad_line != 0)
        reader->on_mistake(reader->context, bad_line, NULL, NULL,
                           "expected NAME = VALUE or [section]");
    free(text);
    return readable;
}
