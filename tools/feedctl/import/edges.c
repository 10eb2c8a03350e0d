#include "feedctl/import/edges.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "feed/user.h"
#include "feedctl/import/artefact.h"
#include "feedctl/import/layout.h"

struct edges {
    struct edge_sink sink;
    struct row row;

    /* The top of the file, until the layout is known. */
    struct line held[LAYOUT_LINES];
    size_t held_count;
    size_t held_size;
    bool comment_reverses; /* a comment above it reads "followee follower" */

    bool settled;
    struct layout layout;
    char *follower_heading; /* NULL without a header */
    char *followee_heading;

    /* A row with a line break in a quoted field, until the quote is closed. */
    struct buf open_row;
    int64_t open_row_line;
};

struct edges *edges_new(struct edge_sink sink)
{
    struct edges *edges = mem_new(sizeof *edges);
    edges->sink = sink;
    return edges;
}

void edges_free(struct edges *edges)
{
    for (size_t i = 0; i < edges->held_count; i++)
        free((char *)edges->held[i].text);
    free(edges->follower_heading);
    free(edges->followee_heading);
    buf_fini(&edges->open_row);
    row_fini(&edges->row);
    free(edges);
}

/* Rows. ---------------------------------------------------------------------------------------- */

/* A line may have a separator of its own, except that words in a CSV file are just words. */
static void split(struct edges *edges, const struct line *line)
{
    char usual = edges->layout.separator;
    row_split(&edges->row, line, usual);
    if (edges->row.count >= 2)
        return;
    char own = row_first_separator(line);
    if (own == ' ' && usual != '\t')
        return;
    row_split(&edges->row, line, own);
    if (edges->row.count != 2)
        row_split(&edges->row, line, usual);
}

static const char *separator_name(char separator)
{
    switch (separator) {
    case ',':
        return "commas";
    case ';':
        return "semicolons";
    case '\t':
        return "tabs";
    default:
        return "spaces";
    }
}

static bool check_width(const struct row *row, struct columns columns, struct error *cause)
{
    size_t needed = 1 + (columns.follower > columns.followee ? columns.follower : columns.followee);
    if (row->count >= needed)
        return true;
    if (row->end == ROW_STRAY_QUOTE)
        return error_set(cause, STATUS_INVALID, "column %zu has a quote in the wrong place",
                         row->count + 1);
    if (row->end == ROW_OPEN_QUOTE)
        return error_set(cause, STATUS_INVALID, "the quote in column %zu is not closed",
                         row->count + 1);
    return error_set(cause, STATUS_INVALID, "expected %zu columns separated by %s, but found %zu",
                     needed, separator_name(row->separator), row->count);
}

static bool check_user(const struct edges *edges, const char *role, const char *name,
                       struct error *cause)
{
    const char *artefact = artefact_describe(name, edges->layout.numeric);
    if (artefact != NULL)
        return error_set(cause, STATUS_INVALID, "%s is \"%.60s\", %s", role, name, artefact);
    return name_check(role, name, strlen(name), USER_NAME_MAX, cause);
}

static bool are_headings(const struct edges *edges, const char *follower, const char *followee)
{
    return edges->follower_heading != NULL && strcasecmp(follower, edges->follower_heading) == 0 &&
           strcasecmp(followee, edges->followee_heading) == 0;
}

/* Files that were joined repeat their header, and may not agree on it. */
static bool check_not_header(const struct edges *edges, const char *follower, const char *followee,
                             struct error *cause)
{
    bool is_header = edges->follower_heading != NULL
                         ? are_headings(edges, followee, follower)
                         : !isdigit((unsigned char)follower[0]) &&
                               columns_find(&edges->row, &(struct columns){0});
    if (is_header)
        return error_set(cause, STATUS_INVALID,
                         "it looks like a header, but the file does not start with the same one; "
                         "import the lines from here on as a file of their own");
    return true;
}

static bool take_row(struct edges *edges, int64_t line, struct error *error)
{
    const struct edge_sink *sink = &edges->sink;
    const char *follower = row_field(&edges->row, edges->layout.columns.follower);
    const char *followee = row_field(&edges->row, edges->layout.columns.followee);
    struct error cause;
    if (!check_width(&edges->row, edges->layout.columns, &cause))
        return sink->bad_line(sink->context, line, &cause, error);
    if (are_headings(edges, follower, followee))
        return true;
    if (!check_user(edges, "the follower", follower, &cause) ||
        !check_user(edges, "the followee", followee, &cause) ||
        !check_not_header(edges, follower, followee, &cause))
        return sink->bad_line(sink->context, line, &cause, error);
    return sink->follow(sink->context, follower, followee, error);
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
static bool refuse_open_row(const struct edges *edges, struct error *error)
{
    return error_set(error, STATUS_INVALID, "line %jd: a quote is opened and not properly closed",
                     (intmax_t)edges->open_row_line);
}

static bool continue_open_row(struct edges *edges, const struct line *line, struct error *error)
{
    struct buf *text = &edges->open_row;
    buf_add(text, "\n", 1);
    buf_add(text, line->text, line->size);
    if (text->size > LINE_SIZE_MAX)
        return refuse_open_row(edges, error);
    if (!has_odd_quotes(line))
        return true;

    struct line whole = {edges->open_row_line, text->data, text->size};
    struct error cause;
    text->size = 0;
    if (!line_check(&whole, &cause))
        return edges->sink.bad_line(edges->sink.context, whole.number, &cause, error);
    split(edges, &whole);
    if (edges->row.end != ROW_WHOLE)
        return refuse_open_row(edges, error);
    return take_row(edges, whole.number, error);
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

/* A spreadsheet saves an empty row as ",,", or as "","". */
static bool is_empty(const struct line *line)
{
    for (size_t i = 0; i < line->size; i++)
        if (line->text[i] == '\0' || strchr(ROW_SEPARATORS "\"", line->text[i]) == NULL)
            return false;
    return !has_odd_quotes(line) && line->size <= LINE_SIZE_MAX;
}

static bool take_line(struct edges *edges, const struct line *line, struct error *error)
{
    if (edges->open_row.size > 0)
        return continue_open_row(edges, line, error);
    if (is_comment(line) || is_empty(line))
        return true;
    struct error cause;
    if (!line_check(line, &cause))
        return edges->sink.bad_line(edges->sink.context, line->number, &cause, error);

    split(edges, line);
    const struct columns *columns = &edges->layout.columns;
    bool in_user = edges->row.count == columns->follower || edges->row.count == columns->followee;
    if (edges->row.end != ROW_OPEN_QUOTE || in_user)
        return take_row(edges, line->number, error);
    buf_add(&edges->open_row, line->text, line->size);
    edges->open_row_line = line->number;
    return true;
}

/* The top of the file. ------------------------------------------------------------------------- */

static void take_header(struct edges *edges, const struct line *lines)
{
    const struct layout *layout = &edges->layout;
    const struct line *header = &lines[layout->skipped - 1];
    for (const struct line *title = lines; title < header; title++)
        edges->sink.note(edges->sink.context, title->number, "skipped as a title");
    if (layout->inferred)
        edges->sink.note(edges->sink.context, header->number, "skipped as a header");

    row_split(&edges->row, header, layout->separator);
    edges->follower_heading = mem_copy_string(row_field(&edges->row, layout->columns.follower));
    edges->followee_heading = mem_copy_string(row_field(&edges->row, layout->columns.followee));
}

static bool settle(struct edges *edges, struct error *error)
{
    struct line rows[LAYOUT_LINES];
    size_t count = 0;
    for (size_t i = 0; i < edges->held_count; i++)
        if (!is_comment(&edges->held[i]) && !is_empty(&edges->held[i]))
            rows[count++] = edges->held[i];
    if (!layout_find(&edges->layout, rows, count, error))
        return false;
    assert(edges->layout.skipped <= count);
    edges->settled = true;

    int64_t last_skipped = 0;
    if (edges->layout.skipped > 0) {
        take_header(edges, rows);
        last_skipped = rows[edges->layout.skipped - 1].number;
    } else if (edges->comment_reverses) {
        edges->layout.columns = (struct columns){1, 0};
    }
    for (size_t i = 0; i < edges->held_count; i++)
        if (edges->held[i].number > last_skipped && !take_line(edges, &edges->held[i], error))
            return false;
    return true;
}

/* Some programs write their header as a comment. It matters only if it turns the columns round. */
static void read_comment(struct edges *edges, const struct line *line)
{
    size_t start = line_indent(line) + 1;
    struct line text = {line->number, line->text + start, line->size - start};
    for (const char *separator = ROW_SEPARATORS; *separator != '\0'; separator++) {
        struct columns columns;
        row_split(&edges->row, &text, *separator);
        if (edges->row.count == 2 && columns_find(&edges->row, &columns))
            edges->comment_reverses = columns.follower == 1;
    }
}

bool edges_add(struct edges *edges, const struct line *line, struct error *error)
{
    if (edges->settled)
        return take_line(edges, line, error);
    if (edges->held_count == 0 && is_comment(line))
        read_comment(edges, line);
    if (edges->held_count == 0 && (is_comment(line) || is_empty(line)))
        return true;

    char *text = mem_copy(line->text, line->size);
    edges->held[edges->held_count++] = (struct line){line->number, text, line->size};
    edges->held_size += line->size;
    bool enough = edges->held_count == LAYOUT_LINES || edges->held_size > LINE_SIZE_MAX;
    return !enough || settle(edges, error);
}

bool edges_end(struct edges *edges, struct error *error)
{
    if (!edges->settled && !settle(edges, error))
        return false;
    return edges->open_row.size == 0 || refuse_open_row(edges, error);
}
