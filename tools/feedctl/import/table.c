#include "feedctl/import/table.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feedctl/import/artefact.h"
#include "feedctl/import/layout.h"

struct table {
    const struct dialect *dialect;
    bool is_edge_list; /* which is read more freely, since its rows hold no text */
    const struct file_io *io;
    struct row row;
    struct buf long_row; /* the text of one with line breaks in a quoted field */

    /* The top of the file, which is read once to find the layout, and then again. */
    struct line held[LAYOUT_LINES];
    size_t held_count;
    size_t held_left;      /* to be read again */
    bool comment_reverses; /* a comment above it reads "followee follower" */

    struct layout layout;
    struct row header; /* empty without one */
    int64_t header_line;
    const char **names;
    size_t name_count;
};

/* Rows. ---------------------------------------------------------------------------------------- */

/* A line may have a separator of its own, except that words in a CSV file are just words. */
static void split(struct table *table, const struct line *line)
{
    char usual = table->layout.separator;
    row_split(&table->row, line, usual);
    if (table->row.count >= 2 || !table->is_edge_list)
        return;
    char own = row_first_separator(line);
    if (own == '|' || (own == ' ' && usual != '\t'))
        return;
    row_split(&table->row, line, own);
    if (table->row.count != 2)
        row_split(&table->row, line, usual);
}

static const char *separator_name(char separator)
{
    static const char *const names[] = {"commas", "semicolons", "tabs", "bars", "spaces"};
    return names[strcspn(ROW_SEPARATORS, (char[]){separator, '\0'})];
}

/* Among texts, a further column is most likely a separator that should have been quoted. */
static bool check_width(const struct table *table, struct error *cause)
{
    const struct row *row = &table->row;
    struct columns columns = table->layout.columns;
    size_t needed =
        table->is_edge_list ? 1 + MAX(columns.follower, columns.followee) : table->name_count;
    size_t filled = row->count;
    while (filled > needed && row_field(row, filled - 1)[0] == '\0')
        filled--;
    if (table->is_edge_list ? filled >= needed && (row->end == ROW_WHOLE || !columns.has_liveness)
                            : filled == needed && row->end == ROW_WHOLE)
        return true;
    if (row->end != ROW_WHOLE)
        return error_set(cause, STATUS_INVALID,
                         row->end == ROW_OPEN_QUOTE ? "the quote in column %zu is not closed"
                                                    : "column %zu has a quote in the wrong place",
                         row->count + 1);
    return error_set(cause, STATUS_INVALID, "expected %zu columns separated by %s, but found %zu",
                     needed, separator_name(row->separator), row->count);
}

/* The order of an edge list's two users may be `swapped`. */
static bool repeats_header(const struct table *table, bool swapped)
{
    struct columns columns = table->layout.columns;
    size_t at[] = {table->is_edge_list ? columns.follower : 0,
                   table->is_edge_list ? columns.followee : 1};
    return table->header.count > 0 &&
           !strcasecmp(row_field(&table->row, at[swapped]), row_field(&table->header, at[0])) &&
           !strcasecmp(row_field(&table->row, at[!swapped]), row_field(&table->header, at[1]));
}

/* Files that were joined repeat their header, and may not agree on it. */
static bool check_not_header(const struct table *table, struct error *cause)
{
    const char *first = row_field(&table->row, 0);
    bool is_header = table->header.count > 0
                         ? repeats_header(table, true)
                         : !isdigit((unsigned char)first[0]) && columns_is_label(first) &&
                               columns_find(table->dialect, &table->row, &(struct columns){0});
    return !is_header ||
           error_set(cause, STATUS_INVALID,
                     "it looks like a header, but the file does not start with the same one; "
                     "import the lines from here on as a file of their own");
}

static bool take_row(struct table *table, int64_t line, struct error *error)
{
    const struct file_io *io = table->io;
    struct error cause;
    if (!check_width(table, &cause) || !check_not_header(table, &cause))
        return io->bad_line(io->context, line, &cause, error);
    struct file_entry entry = {line, table->names, table->name_count, &table->row,
                               .has_numeric_ids = table->layout.numeric};
    return repeats_header(table, false) || io->entry(io->context, &entry, error);
}

/* Lines. --------------------------------------------------------------------------------------- */

static bool next_line(struct table *table, struct line *line, struct error *error)
{
    if (table->held_left > 0) {
        *line = table->held[table->held_count - table->held_left--];
        return true;
    }
    while (table->io->next_line(table->io->context, line, error))
        if (!line->is_rest)
            return true;
    return false;
}

static bool has_odd_quotes(const struct line *line)
{
    bool odd = false;
    for (size_t i = 0; i < line->size; i++)
        odd ^= line->text[i] == '"';
    return odd;
}

/* A fault here ends even an import that skips bad lines: it is open where the next row starts. */
static bool take_long_row(struct table *table, struct line line, struct error *error)
{
    int64_t number = line.number;
    struct buf *text = &table->long_row;
    bool is_closed = false;
    text->size = 0;
    buf_add(text, line.text, line.size);
    while (!is_closed && text->size <= LINE_SIZE_MAX && next_line(table, &line, error)) {
        buf_add_string(text, line.gap);
        buf_add(text, line.text, line.size);
        is_closed = has_odd_quotes(&line) && text->size <= LINE_SIZE_MAX;
    }
    struct line whole = {number, text->data, .size = text->size};
    struct error cause;
    if (is_closed && !line_check(&whole, &cause))
        return table->io->bad_line(table->io->context, number, &cause, error);
    split(table, &whole);
    if (is_closed && table->row.end == ROW_WHOLE)
        return take_row(table, number, error);
    return error->status == STATUS_OK &&
           error_set(error, STATUS_INVALID, "line %jd: a quote is opened and not properly closed",
                     (intmax_t)number);
}

/* In a spreadsheet's file, "#," is the heading of a column of row numbers. */
static bool is_comment(const struct line *line)
{
    const char *text = line->text + strspn(line->text, " \t");
    if (text[0] != '#' && text[0] != '%')
        return false;
    bool heading =
        text[0] == '#' && (text[1] == ',' || text[1] == ';') && isalpha((unsigned char)text[2]);
    return !heading && !artefact_starts_with_error(text);
}

/* A spreadsheet saves an empty row as ",,", or as "","". psql adds a rule, and "(2 rows)". */
static bool is_empty(const struct line *line)
{
    const char *text = line->text;
    if (text[0] == '(' && isdigit((unsigned char)text[1]) && text[line->size - 1] == ')')
        return line_is_made_of(line, "(0123456789 rows)") && strstr(text, " row") != NULL;
    return (line_is_made_of(line, "-+| ") && strstr(text, "---") != NULL) ||
           (line_is_made_of(line, ROW_SEPARATORS "\"") && !has_odd_quotes(line));
}

static bool take_line(struct table *table, const struct line *line, struct error *error)
{
    if ((table->is_edge_list && is_comment(line)) || is_empty(line))
        return true;
    struct error cause;
    if (!line_check(line, &cause))
        return table->io->bad_line(table->io->context, line->number, &cause, error);

    split(table, line);
    const struct columns *columns = &table->layout.columns;
    bool in_user = table->row.count == columns->follower || table->row.count == columns->followee;
    if (table->row.end != ROW_OPEN_QUOTE || (in_user && table->is_edge_list))
        return take_row(table, line->number, error);
    return take_long_row(table, *line, error);
}

/* The top of the file. ------------------------------------------------------------------------- */

static void take_header(struct table *table, const struct line *lines)
{
    const struct layout *layout = &table->layout;
    const struct line *header = &lines[layout->skipped - 1];
    table->header_line = header->number;
    for (const struct line *title = lines; title < header; title++)
        table->io->note(title->number, "skipped as a title");
    if (layout->inferred)
        table->io->note(header->number, "skipped as a header");

    row_split(&table->header, header, layout->separator);
    while (row_field(&table->header, table->header.count - 1)[0] == '\0' && table->header.count > 2)
        table->header.count--;

    /* Blanks belong to a text, unless the header shows that the file is padded with them. */
    const char padded[][2] = {{' ', layout->separator}, {layout->separator, ' '}};
    table->row.keeps_blanks = !table->is_edge_list &&
                              !memmem(header->text, header->size, padded[0], 2) &&
                              !memmem(header->text, header->size, padded[1], 2);
}

/* Where no header names the two users of a follow, their columns get the fields' own names. */
static void name_columns(struct table *table)
{
    const struct layout *layout = &table->layout;
    table->name_count = MAX(table->header.count, 2);
    table->names = mem_new_array(table->name_count, sizeof *table->names);
    for (size_t column = 0; column < table->name_count; column++)
        table->names[column] = row_field(&table->header, column);
    if (layout->skipped == 0 || layout->inferred) {
        table->names[layout->columns.follower] = "follower";
        table->names[layout->columns.followee] = "followee";
    }
}

/* Some programs write their header as a comment. It matters only if it turns the columns round. */
static void read_comment(struct table *table, const struct line *line)
{
    size_t start = strspn(line->text, " \t") + 1;
    struct line text = {.text = line->text + start, .size = line->size - start};
    for (const char *separator = ROW_SEPARATORS; *separator != '\0'; separator++) {
        struct columns columns;
        row_split(&table->row, &text, *separator);
        if (table->row.count == 2 && columns_find(table->dialect, &table->row, &columns))
            table->comment_reverses = columns.follower == 1;
    }
}

static bool read_top(struct table *table, struct line line, struct error *error)
{
    struct line rows[LAYOUT_LINES];
    size_t count = 0;
    size_t size = 0;
    do {
        bool is_row = !is_comment(&line) && !is_empty(&line);
        if (is_row || count > 0) {
            line.text = mem_copy(line.text, line.size);
            rows[count] = table->held[table->held_count++] = line;
            count += is_row;
            size += line.size;
        } else if (is_comment(&line)) {
            read_comment(table, &line);
        }
    } while (table->held_count < LAYOUT_LINES && size <= LINE_SIZE_MAX &&
             next_line(table, &line, error));
    table->held_left = table->held_count;
    if (error->status != STATUS_OK ||
        !layout_find(&table->layout, table->dialect, rows, count, error))
        return false;
    assert(table->layout.skipped <= count);
    if (table->layout.skipped > 0)
        take_header(table, rows);
    else if (table->comment_reverses)
        table->layout.columns = (struct columns){.follower = 1, .followee = 0};
    name_columns(table);
    return true;
}

bool table_read(const struct dialect *dialect, const struct file_io *io, struct line line,
                struct error *error)
{
    struct table table = {dialect, dialect->type == &edge_type, .io = io};
    bool going = read_top(&table, line, error);
    while (going && next_line(&table, &line, error))
        going = line.number <= table.header_line || take_line(&table, &line, error);
    for (size_t i = 0; i < table.held_count; i++)
        free((char *)table.held[i].text);
    row_fini(&table.row);
    buf_fini(&table.long_row);
    row_fini(&table.header);
    free((void *)table.names);
    return going;
}
