/* jansson parses only whole documents, so this finds where each item ends and hands it that. */
#include "feedctl/import/json_file.h"

#include <ctype.h>
#include <stdio.h>

#include "base/mem.h"
#include "feed/content.h"

struct json_file {
    const struct file_io *io;
    struct error *error;
    struct line line;
    size_t at; /* in that */
    bool is_array;
    int64_t items;
};

/* The first character that is not blank, and the next such. */
static void read_opening(const struct line *line, char opening[2])
{
    const char *first = line->text + strspn(line->text, " \t");
    opening[0] = *first;
    opening[1] = first[*first != '\0' ? 1 + strspn(first + 1, " \t") : 0];
}

bool json_file_starts_with(const struct line *line)
{
    char opening[2];
    read_opening(line, opening);
    return (opening[0] == '{' && strchr("\"'}", opening[1]) != NULL) ||
           (opening[0] == '[' && strchr("{[]\"", opening[1]) != NULL);
}

/* A pair is a follow. */
static json_t *parse(const struct line *text, struct error *cause)
{
    json_t *value = line_check(text, cause) ? content_parse(text->text, text->size, cause) : NULL;
    if (value == NULL || json_is_object(value))
        return value;
    json_t *pair = json_array_size(value) != 2
                       ? NULL
                       : json_pack("{s:O, s:O}", "follower", json_array_get(value, 0), "followee",
                                   json_array_get(value, 1));
    if (pair == NULL)
        error_format(cause, STATUS_INVALID, "expected a JSON object");
    json_decref(value);
    return pair;
}

static bool take_item(struct json_file *file, const struct line *text)
{
    struct error cause;
    const char *names[ENTRY_COLUMNS_MAX + 1];
    struct file_entry entry = {text->number, names, .object = parse(text, &cause)};
    file->items++;
    if (entry.object == NULL && file->is_array)
        error_prefix(&cause, "item %jd: ", (intmax_t)file->items);
    if (entry.object == NULL)
        return file->io->bad_line(file->io->context, text->number, &cause, file->error);
    for (void *at = json_object_iter(entry.object); at != NULL && entry.count < ARRAY_SIZE(names);
         at = json_object_iter_next(entry.object, at))
        names[entry.count++] = json_object_iter_key(at);
    bool going = file->io->entry(file->io->context, &entry, file->error);
    json_decref(entry.object);
    return going;
}

static bool next_line(struct json_file *file)
{
    file->at = 0;
    return file->io->next_line(file->io->context, &file->line, file->error);
}

/* EOF stands for a failure too. */
static int next_byte(struct json_file *file)
{
    while (file->at == file->line.size) {
        if (!next_line(file))
            return EOF;
        if (!file->line.is_rest)
            return '\n';
    }
    return (unsigned char)file->line.text[file->at++];
}

static int next_visible(struct json_file *file)
{
    int byte = next_byte(file);
    while (byte == '\n' || isblank(byte))
        byte = next_byte(file);
    return byte;
}

static bool refuse(struct json_file *file, int byte, const char *expected)
{
    if (byte != EOF)
        return error_set(file->error, STATUS_INVALID,
                         "line %jd: bad JSON after item %jd: expected %s",
                         (intmax_t)file->line.number, (intmax_t)file->items, expected);
    return file->error->status == STATUS_OK &&
           error_set(file->error, STATUS_INVALID, "the JSON is cut short after item %jd",
                     (intmax_t)file->items);
}

/* From its first byte to the bracket that closes it. */
static bool read_item(struct json_file *file, int byte)
{
    if (byte != '{' && byte != '[')
        return refuse(file, byte, "an object");
    int64_t number = file->line.number;
    struct buf item = {0};
    int64_t depth = 0;
    for (bool in_string = false, escaped = false; byte != EOF; byte = next_byte(file)) {
        if (item.size <= LINE_SIZE_MAX)
            buf_add(&item, &(char){(char)byte}, 1);
        in_string ^= byte == '"' && !escaped;
        escaped = in_string && !escaped && byte == '\\';
        depth += in_string ? 0 : (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (depth == 0)
            break;
    }
    bool going = byte != EOF ? take_item(file, &(struct line){number, item.data, .size = item.size})
                             : refuse(file, byte, "the rest");
    buf_fini(&item);
    return going;
}

static bool read_array(struct json_file *file)
{
    next_visible(file); /* its bracket */
    for (int byte; (byte = next_visible(file)) != ']';) {
        if (file->items > 0 && byte != ',')
            return refuse(file, byte, "a comma or ]");
        if (!read_item(file, file->items > 0 ? next_visible(file) : byte))
            return false;
    }
    int byte = next_visible(file);
    return byte == EOF || refuse(file, byte, "the end of the file");
}

static bool read_series(struct json_file *file)
{
    for (int byte; (byte = next_visible(file)) != EOF;)
        if (!read_item(file, byte))
            return false;
    return true;
}

bool json_file_read(const struct file_io *io, struct line first, struct error *error)
{
    char opening[2];
    read_opening(&first, opening);
    struct json_file file = {io, error, first, .is_array = opening[0] == '[' && opening[1] != '"'};
    if (file.is_array || opening[1] == '\0')
        return file.is_array ? read_array(&file) : read_series(&file);
    do {
        bool is_item = !file.line.is_rest && !line_is_made_of(&file.line, " \t");
        if (is_item && !take_item(&file, &file.line))
            return false;
    } while (next_line(&file));
    return true;
}
