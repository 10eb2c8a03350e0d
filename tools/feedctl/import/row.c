#include "feedctl/import/row.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>

#include "base/mem.h"

/* A bar may be part of a user id. */
static bool is_separator(char byte)
{
    return byte != '\0' && byte != '|' && strchr(ROW_SEPARATORS, byte) != NULL;
}

char row_first_separator(const struct line *line)
{
    const char *at = line->text + strspn(line->text, " \t");
    const char *end = line->text + line->size;
    bool has_bar = false;
    for (bool quoted = false; at < end && (quoted || !is_separator(*at)); at++) {
        quoted ^= *at == '"';
        has_bar |= *at == '|' && !quoted;
    }
    size_t blanks = strspn(at, " \t");
    const char *next = at + blanks;
    bool is_time = end - next >= 5 && isdigit((unsigned char)next[0]) && next[2] == ':';
    if (next < end ? *next == '|' || (has_bar && is_time) : has_bar)
        return '|';
    if (is_separator(*next))
        return *next;
    return blanks == 1 && *at == '\t' ? '\t' : ' ';
}

static int is_never_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

static void on_field(void *text, size_t size, void *context)
{
    struct row *row = context;
    if (text == NULL && row->separator == ' ')
        return;
    row->fields[row->count++] = row->text.data + row->text.size;
    if (text != NULL)
        buf_add(&row->text, text, size);
    buf_add(&row->text, "", 1);
}

void row_split(struct row *row, const struct line *line, char separator)
{
    /* libcsv knows one delimiter at a time, so among spaces a tab reaches it as one more. */
    char *text = mem_copy(line->text, line->size);
    size_t most = 1;
    for (char *at = text; at < text + line->size; at++) {
        *at = (char)(*at == '\t' && separator == ' ' ? ' ' : *at);
        most += *at == separator || *at == '\n' || *at == '\r';
    }
    row->count = row->text.size = 0;
    row->separator = separator;
    row->fields = mem_resize((void *)row->fields, most, sizeof *row->fields);
    buf_reserve(&row->text, line->size + 2);

    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, row->keeps_blanks ? is_never_space : NULL);
    csv_set_blk_size(&parser, line->size + 1);
    if (csv_parse(&parser, text, line->size, on_field, NULL, row) != line->size)
        row->end = ROW_STRAY_QUOTE;
    else
        row->end = csv_fini(&parser, on_field, NULL, row) == 0 ? ROW_WHOLE : ROW_OPEN_QUOTE;
    csv_free(&parser);
    free(text);
}

void row_fini(struct row *row)
{
    buf_fini(&row->text);
    free((void *)row->fields);
}
