#include "feedctl/import/row.h"

#include <csv.h>

static bool is_separator(char byte)
{
    return byte != '\0' && strchr(ROW_SEPARATORS, byte) != NULL;
}

char row_first_separator(const struct line *line)
{
    const char *at = line->text + line_indent(line);
    const char *end = line->text + line->size;
    for (bool quoted = false; at < end && (quoted || !is_separator(*at)); at++)
        quoted ^= *at == '"';

    size_t blanks = line_indent(&(struct line){.text = at, .size = (size_t)(end - at)});
    if (at + blanks < end && is_separator(at[blanks]))
        return at[blanks];
    return blanks == 1 && *at == '\t' ? '\t' : ' ';
}

static void on_field(void *text, size_t size, void *context)
{
    struct row *row = context;
    if (text == NULL && row->separator == ' ')
        return;
    numbers_add(&row->starts, (int64_t)row->fields.size);
    buf_add(&row->fields, text, size);
    buf_add(&row->fields, "", 1);
    row->count++;
}

static bool parse(struct csv_parser *parser, const char *text, size_t size, struct row *row)
{
    return csv_parse(parser, text, size, on_field, NULL, row) == size;
}

/* libcsv knows one delimiter at a time, so tabs reach it as spaces. */
static bool parse_blanks(struct csv_parser *parser, const char *text, size_t size, struct row *row)
{
    for (const char *tab; (tab = memchr(text, '\t', size)) != NULL; text = tab + 1) {
        if (!parse(parser, text, (size_t)(tab - text), row) || !parse(parser, " ", 1, row))
            return false;
        size -= (size_t)(tab + 1 - text);
    }
    return parse(parser, text, size, row);
}

void row_split(struct row *row, const struct line *line, char separator)
{
    row->count = row->starts.count = row->fields.size = 0;
    row->separator = separator;

    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, line->size + 1);
    if (!(separator == ' ' ? parse_blanks : parse)(&parser, line->text, line->size, row))
        row->end = ROW_STRAY_QUOTE;
    else
        row->end = csv_fini(&parser, on_field, NULL, row) == 0 ? ROW_WHOLE : ROW_OPEN_QUOTE;
    csv_free(&parser);
}

void row_fini(struct row *row)
{
    buf_fini(&row->fields);
    numbers_fini(&row->starts);
    *row = (struct row){0};
}

const char *row_field(const struct row *row, size_t column)
{
    return column < row->count ? row->fields.data + row->starts.items[column] : "";
}
