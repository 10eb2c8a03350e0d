/* jansson parses only whole documents, so this finds where each item ends and hands it that. */
#include "feedctl/import/json_file.h"

#include <ctype.h>

#include "base/mem.h"
#include "feed/content.h"

/* The first two characters that are not blank, or NULs. */
static void read_opening(const struct line *line, char opening[2])
{
    size_t count = 0;
    opening[0] = opening[1] = '\0';
    for (size_t i = 0; i < line->size && count < 2; i++)
        if (!isblank((unsigned char)line->text[i]))
            opening[count++] = line->text[i];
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

static bool take_item(struct json_file *file, const struct line *text, struct error *error)
{
    struct error cause;
    const char *names[ENTRY_COLUMNS_MAX + 1];
    struct file_entry entry = {text->number, names, .object = parse(text, &cause)};
    file->items++;
    if (entry.object == NULL && file->form == FORM_ARRAY)
        error_prefix(&cause, "item %jd: ", (intmax_t)file->items);
    if (entry.object == NULL)
        return file->sink.bad_line(file->sink.context, text->number, &cause, error);
    for (void *at = json_object_iter(entry.object); at != NULL && entry.count < ARRAY_SIZE(names);
         at = json_object_iter_next(entry.object, at))
        names[entry.count++] = json_object_iter_key(at);
    bool going = file->sink.entry(file->sink.context, &entry, error);
    json_decref(entry.object);
    return going;
}

/* Returns whether this byte ends the item. */
static bool scan(struct json_file *file, char byte)
{
    if (file->item.size <= LINE_SIZE_MAX)
        buf_add(&file->item, &byte, 1);
    if (file->in_string) {
        file->in_string = file->escaped || byte != '"';
        file->escaped = !file->escaped && byte == '\\';
        return false;
    }
    file->in_string = byte == '"';
    file->depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    return file->depth == 0;
}

static bool take_between_items(struct json_file *file, int64_t line, char byte, struct error *error)
{
    if (isblank((unsigned char)byte))
        return true;
    bool in_array = file->form == FORM_ARRAY;
    if ((byte == '{' || byte == '[') && (!in_array || file->expected <= NEXT_ITEM)) {
        file->item_line = line;
        file->expected = NEXT_COMMA;
        scan(file, byte);
    } else if (in_array && byte == ',' && file->expected == NEXT_COMMA) {
        file->expected = NEXT_ITEM;
    } else if (in_array && byte == ']' &&
               (file->expected == NEXT_FIRST || file->expected == NEXT_COMMA)) {
        file->expected = NEXT_END;
    } else {
        return error_set(error, STATUS_INVALID, "line %jd: bad JSON after item %jd: expected %s",
                         (intmax_t)line, (intmax_t)file->items,
                         !in_array || file->expected <= NEXT_ITEM ? "an object"
                         : file->expected == NEXT_COMMA           ? "a comma or ]"
                                                                  : "the end of the file");
    }
    return true;
}

/* Returns where the first item may start. */
static size_t choose_form(struct json_file *file, const struct line *line)
{
    char opening[2];
    read_opening(line, opening);
    if (opening[0] == '[' && opening[1] != '"')
        file->form = FORM_ARRAY;
    else
        file->form = opening[1] == '\0' ? FORM_SERIES : FORM_LINES;
    return file->form == FORM_ARRAY ? line_indent(line) + 1 : 0;
}

bool json_file_add(struct json_file *file, const struct line *line, struct error *error)
{
    size_t at = file->form == FORM_UNKNOWN ? choose_form(file, line) : 0;
    if (file->form == FORM_LINES)
        return line->is_rest || line_is_blank(line) || take_item(file, line, error);
    if (file->depth > 0 && !line->is_rest)
        scan(file, '\n');
    for (; at < line->size; at++) {
        if (file->depth == 0) {
            if (!take_between_items(file, line->number, line->text[at], error))
                return false;
        } else if (scan(file, line->text[at])) {
            struct line text = {file->item_line, file->item.data, .size = file->item.size};
            file->item.size = 0;
            if (!take_item(file, &text, error))
                return false;
        }
    }
    return true;
}

bool json_file_end(struct json_file *file, struct error *error)
{
    return (file->depth == 0 && (file->form != FORM_ARRAY || file->expected == NEXT_END)) ||
           error_set(error, STATUS_INVALID, "the JSON is cut short after item %jd",
                     (intmax_t)file->items);
}
