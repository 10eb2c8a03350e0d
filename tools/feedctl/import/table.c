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
    struct entry_sink sink;
    struct row row;

    /* The top of the file, until the layout is known. */
    struct line held[LAYOUT_LINES];
    size_t held_count;
    size_t held_size;
    bool comment_reverses; /* a comment above it reads "followee follower" */

    bool settled;
    struct layout layout;
    struct row header; /* empty without one */
    const char **names;
    size_t name_count;

    /* A row with a line break in a quoted field, until the quote is closed. */
    struct buf open_row;
    int64_t open_row_line;
};

struct table *table_new(const struct dialect *dialect, struct entry_sink sink)
{
    struct table *table = mem_new(sizeof *table);
    table->dialect = dialect;
    table->is_edge_list = dialect->type == &edge_type;
    table->sink = sink;
    return table;
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->held_count; i++)
        free((char *)table->held[i].text);
    row_fini(&table->header);
    free((void *)table->names);
    buf_fini(&table->open_row);
    row_fini(&table->row);
    free(table);
}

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
    if (is_header)
        return error_set(cause, STATUS_INVALID,
                         "it looks like a header, but the file does not start with the same one; "
                         "import the lines from here on as a file of their own");
    return true;
}

static bool take_row(struct table *table, int64_t line, struct error *error)
{
    const struct entry_sink *sink = &table->sink;
    struct error cause;
    if (!check_width(table, &cause) || !check_not_header(table, &cause))
        return sink->bad_line(sink->context, line, &cause, error);
    struct file_entry entry = {line, table->names, table->name_count, &table->row,
                               .has_numeric_ids = table->layout.numeric};
    return repeats_header(table, false) || sink->entry(sink->context, &entry, error);
}

/* Line breaks within quotes. ------------------------------------------------------------------- */

static bool has_odd_quotes(const struct line *line)
{
    bool odd = false;
    for (size_t i = 0; i < line->size; i++)
        odd ^= line->text[i] == '"';
    return odd;
}

/* This ends even an import that skips bad lines, since it is open where the next row starts. */
static bool refuse_open_row(const struct table *table, struct error *error)
{
    return error_set(error, STATUS_INVALID, "line %jd: a quote is opened and not properly closed",
                     (intmax_t)table->open_row_line);
}

static bool continue_open_row(struct table *table, const struct line *line, struct error *error)
{
    struct buf *text = &table->open_row;
    buf_add_string(text, line->gap);
    buf_add(text, line->text, line->size);
    if (text->size > LINE_SIZE_MAX)
        return refuse_open_row(table, error);
    if (!has_odd_quotes(line))
        return true;

    struct line whole = {table->open_row_line, text->data, .size = text->size};
    struct error cause;
    text->size = 0;
    if (!line_check(&whole, &cause))
        return table->sink.bad_line(table->sink.context, whole.number, &cause, error);
    split(table, &whole);
    if (table->row.end != ROW_WHOLE)
        return refuse_open_row(table, error);
    return take_row(table, whole.number, error);
}

/* Lines. --------------------------------------------------------------------------------------- */

/* In a spreadsheet's file, "#," is the heading of a column of row numbers. */
static bool is_comment(const struct line *line)
{
    const char *text = line->text + line_indent(line);
    size_t size = line->size - line_indent(line);
    if (size == 0 || (text[0] != '#' && text[0] != '%'))
        return false;
    bool heading = size > 2 && text[0] == '#' && (text[1] == ',' || text[1] == ';') &&
                   isalpha((unsigned char)text[2]);
    return !heading && !artefact_starts_with_error(text, size);
}

static bool is_made_of(const char *text, size_t size, const char *characters)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '\0' || strchr(characters, text[i]) == NULL)
            return false;
    return true;
}

/* A spreadsheet saves an empty row as ",,", or as "","". psql adds a rule, and "(2 rows)". */
static bool is_empty(const struct line *line)
{
    const char *text = line->text;
    size_t size = line->size;
    if (size > LINE_SIZE_MAX)
        return false;
    if (size > 2 && text[0] == '(' && isdigit((unsigned char)text[1]) && text[size - 1] == ')')
        return is_made_of(text, size, "(0123456789 rows)") && memmem(text, size, " row", 4) != NULL;
    if (is_made_of(text, size, "-+| ") && memmem(text, size, "---", 3) != NULL)
        return true;
    return is_made_of(text, size, ROW_SEPARATORS "\"") && !has_odd_quotes(line);
}

static bool take_line(struct table *table, const struct line *line, struct error *error)
{
    if (table->open_row.size > 0)
        return continue_open_row(table, line, error);
    if ((table->is_edge_list && is_comment(line)) || is_empty(line))
        return true;
    struct error cause;
    if (!line_check(line, &cause))
        return table->sink.bad_line(table->sink.context, line->number, &cause, error);

    split(table, line);
    const struct columns *columns = &table->layout.columns;
    bool in_user = table->row.count == columns->follower || table->row.count == columns->followee;
    if (table->row.end != ROW_OPEN_QUOTE || (in_user && table->is_edge_list))
        return take_row(table, line->number, error);
    buf_add(&table->open_row, line->text, line->size);
    table->open_row_line = line->number;
    return true;
}

/* The top of the file. ------------------------------------------------------------------------- */

static void take_header(struct table *table, const struct line *lines)
{
    const struct layout *layout = &table->layout;
    const struct line *header = &lines[layout->skipped - 1];
    for (const struct line *title = lines; title < header; title++)
        table->sink.note(title->number, "skipped as a title");
    if (layout->inferred)
        table->sink.note(header->number, "skipped as a header");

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

static bool settle(struct table *table, struct error *error)
{
    struct line rows[LAYOUT_LINES];
    size_t count = 0;
    for (size_t i = 0; i < table->held_count; i++)
        if (!is_comment(&table->held[i]) && !is_empty(&table->held[i]))
            rows[count++] = table->held[i];
    if (!layout_find(&table->layout, table->dialect, rows, count, error))
        return false;
    assert(table->layout.skipped <= count);
    table->settled = true;

    int64_t last_skipped = 0;
    if (table->layout.skipped > 0) {
        take_header(table, rows);
        last_skipped = rows[table->layout.skipped - 1].number;
    } else if (table->comment_reverses) {
        table->layout.columns = (struct columns){.follower = 1, .followee = 0};
    }
    name_columns(table);
    for (size_t i = 0; i < table->held_count; i++)
        if (table->held[i].number > last_skipped && !take_line(table, &table->held[i], error))
            return false;
    return true;
}

/* Some programs write their header as a comment. It matters only if it turns the columns round. */
static void read_comment(struct table *table, const struct line *line)
{
    size_t start = line_indent(line) + 1;
    struct line text = {.text = line->text + start, .size = line->size - start};
    for (const char *separator = ROW_SEPARATORS; *separator != '\0'; separator++) {
        struct columns columns;
        row_split(&table->row, &text, *separator);
        if (table->row.count == 2 && columns_find(table->dialect, &table->row, &columns))
            table->comment_reverses = columns.follower == 1;
    }
}

bool table_add(struct table *table, const struct line *line, struct error *error)
{
    if (line->is_rest)
        return true;
    if (table->settled)
        return take_line(table, line, error);
    if (table->held_count == 0 && is_comment(line))
        read_comment(table, line);
    if (table->held_count == 0 && (is_comment(line) || is_empty(line)))
        return true;

    table->held[table->held_count] = *line;
    table->held[table->held_count++].text = mem_copy(line->text, line->size);
    table->held_size += line->size;
    bool enough = table->held_count == LAYOUT_LINES || table->held_size > LINE_SIZE_MAX;
    return !enough || settle(table, error);
}

bool table_end(struct table *table, struct error *error)
{
    if (!table->settled && !settle(table, error))
        return false;
    return table->open_row.size == 0 || refuse_open_row(table, error);
}
