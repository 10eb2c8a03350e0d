/*
 * Almost any word is a user id, so a header and a title have to be told from follows by evidence:
 *
 *  1. A line that names both columns is the header, and what is above it is the title.
 *  2. Words above rows of numbers are a header, or a title and a header.
 *  3. Otherwise every line is a follow, unless the first is unlike the rest. That is an error.
 *
 * Any other table needs a header, as does a list of follows for which a column is mapped.
 */
#include "feedctl/import/layout.h"

#include <ctype.h>

#include "feed/user.h"

struct top {
    const struct dialect *dialect;
    const struct line *lines;
    size_t count;
    struct layout layout;          /* so far */
    struct row rows[LAYOUT_LINES]; /* empty for a line that is not text */
};

static void split(struct top *top, size_t index, char separator)
{
    bool text = line_check(&top->lines[index], &(struct error){0});
    row_split(&top->rows[index], text ? &top->lines[index] : &(struct line){.text = ""}, separator);
}

static bool is_number(const char *field)
{
    field += field[0] == '-';
    return field[0] != '\0' && field[strspn(field, "0123456789")] == '\0';
}

static bool is_word(const char *field)
{
    while (isalpha((unsigned char)*field) || *field == '_')
        field++;
    return *field == '\0';
}

static bool is_name(const char *field)
{
    return name_check("", field, strlen(field), USER_NAME_MAX, &(struct error){0});
}

static bool both(const struct top *top, size_t index, bool (*is)(const char *field))
{
    return is(row_field(&top->rows[index], top->layout.columns.follower)) &&
           is(row_field(&top->rows[index], top->layout.columns.followee));
}

/* Rows of numbers, and then later rows, are the least likely to be a title. */
static char commonest_separator(struct top *top)
{
    size_t votes[UINT8_MAX + 1] = {0};
    char commonest = ' ';
    for (size_t i = 0; i < top->count; i++) {
        char separator = row_first_separator(&top->lines[i]);
        split(top, i, separator);
        votes[(uint8_t)separator] += both(top, i, is_number) ? LAYOUT_LINES : 1;
        if (votes[(uint8_t)separator] >= votes[(uint8_t)commonest])
            commonest = separator;
    }
    return commonest;
}

/* How many of the rows from `first` on have two users of a kind. */
static size_t count_rows(const struct top *top, size_t first, bool (*is)(const char *field))
{
    size_t count = 0;
    for (size_t i = first; i < top->count; i++)
        count += both(top, i, is);
    return count;
}

static bool only_numbers_from(const struct top *top, size_t first)
{
    size_t numbers = count_rows(top, first, is_number);
    return numbers > 0 && numbers == count_rows(top, first, is_name);
}

static bool refuse_doubt(const struct line *line, struct error *error)
{
    return error_set(error, STATUS_INVALID,
                     "line %jd: \"%.*s\" may be a follow, or a title or header. Put # before a "
                     "title, or the header follower,followee above a follow. For a header, add "
                     "--map follower=COLUMN --map followee=COLUMN",
                     (intmax_t)line->number, (int)(line->size < 80 ? line->size : 80), line->text);
}

/* A title may well read as one follow, but not as several, nor as a follow between numbers. */
static bool check_title(const struct top *top, struct error *error)
{
    size_t header = top->layout.skipped - 1;
    bool numbers_below = only_numbers_from(top, header + 1);
    size_t follows = 0;
    for (size_t i = 0; i < header; i++) {
        bool fits = top->rows[i].count == top->rows[header].count && both(top, i, is_name);
        follows += fits && (top->layout.inferred || !numbers_below);
        if (follows > 1 || both(top, i, is_number))
            return refuse_doubt(&top->lines[i], error);
    }
    return true;
}

static bool names_columns(struct top *top, size_t index, char separator, struct columns *columns)
{
    split(top, index, separator);
    if ((separator == ' ' && top->dialect->type != &edge_type) ||
        !columns_find(top->dialect, &top->rows[index], columns))
        return false;
    if (separator != ' ' || columns->follower + columns->followee == 1 || index + 1 == top->count)
        return true;
    /* A title such as "Follows from May to June" has the words, but not the shape of the rows. */
    split(top, index + 1, separator);
    return top->rows[index].count == top->rows[index + 1].count;
}

static bool find_named_header(struct top *top)
{
    struct columns columns;
    for (size_t i = 0; i < top->count; i++) {
        for (const char *separator = ROW_SEPARATORS; *separator != '\0'; separator++) {
            if (names_columns(top, i, *separator, &columns)) {
                top->layout = (struct layout){i + 1, false, *separator, .columns = columns};
                return true;
            }
        }
    }
    return false;
}

/* How many lines of words stand above rows of numbers, if the last can be a header; else 0. */
static size_t count_words_above_numbers(const struct top *top)
{
    size_t words = 0;
    while (words < top->count && !is_number(row_field(&top->rows[words], 0)))
        words++;
    if (words == 0 || !only_numbers_from(top, words))
        return 0;
    const struct row *header = &top->rows[words - 1];
    return header->count > 0 && !is_number(row_field(header, 1)) ? words : 0;
}

static bool refuse_header(const struct top *top, size_t index, const char *fault,
                          struct error *error)
{
    const struct row *header = &top->rows[index];
    columns_refuse(fault, top->dialect->type->fields[0].name, header->fields, header->count, error);
    return error_prefix(error, "line %jd: ", (intmax_t)top->lines[index].number);
}

/* The first of the widest rows is the most likely header. */
static bool refuse_missing_header(struct top *top, struct error *error)
{
    size_t widest = 0;
    for (size_t i = 0; i < top->count; i++) {
        if (!line_check(&top->lines[i], error))
            return error_prefix(error, "line %jd: ", (intmax_t)top->lines[i].number);
        if (top->rows[i].count > top->rows[widest].count)
            widest = i;
    }
    return refuse_header(top, widest,
                         top->dialect->type == &any_record
                             ? "this is no header with a column \"type\", and --type is not given"
                             : "this is no header that names the columns that are needed",
                         error);
}

static bool recurs_below(const struct top *top, const char *name)
{
    for (size_t i = 1; i < top->count; i++)
        for (size_t column = 0; column < 2; column++)
            if (strcmp(row_field(&top->rows[i], column), name) == 0)
                return true;
    return false;
}

static bool has_label(const struct row *row)
{
    for (size_t column = 0; column < row->count; column++)
        if (columns_is_label(row_field(row, column)))
            return true;
    return false;
}

/* Whether the first row has more columns than any other, or words where all others have none. */
static bool differs_in_shape(const struct top *top)
{
    bool widest = top->rows[0].separator == ' ';
    bool only_words = both(top, 0, is_word);
    for (size_t i = 1; i < top->count; i++) {
        const struct row *row = &top->rows[i];
        widest = widest && row->count < top->rows[0].count;
        only_words = only_words && !is_word(row_field(row, 0)) && !is_word(row_field(row, 1));
    }
    return top->count > 2 && (widest || only_words);
}

static bool first_row_stands_out(const struct top *top)
{
    const struct row *first = &top->rows[0];
    if (!both(top, 0, is_name) || both(top, 0, is_number))
        return false;
    for (size_t column = 0; column < 2; column++)
        if (!is_number(row_field(first, column)) && recurs_below(top, row_field(first, column)))
            return false;
    size_t numbers = count_rows(top, 1, is_number);
    return 2 * numbers > top->count - 1 || has_label(first) || differs_in_shape(top);
}

static bool find(struct top *top, struct error *error)
{
    struct layout *layout = &top->layout;
    layout->separator = commonest_separator(top);
    bool named = find_named_header(top);
    for (size_t i = 0; i < top->count; i++)
        split(top, i, layout->separator);
    if (named)
        return top->dialect->type != &edge_type || check_title(top, error);
    if (top->count > 0 && (top->dialect->type != &edge_type || top->dialect->map_count > 0))
        return refuse_missing_header(top, error);
    layout->skipped = count_words_above_numbers(top);
    layout->inferred = layout->skipped > 0;
    if (!layout->inferred)
        return !first_row_stands_out(top) || refuse_doubt(&top->lines[0], error);
    size_t header = layout->skipped - 1;
    return columns_infer(&top->rows[header], &layout->columns)
               ? check_title(top, error)
               : refuse_header(top, header, "this header leaves open who follows whom", error);
}

bool layout_find(struct layout *layout, const struct dialect *dialect, const struct line *lines,
                 size_t count, struct error *error)
{
    struct top top = {dialect, lines, count, .layout.columns = {.follower = 0, .followee = 1}};
    bool found = find(&top, error);
    *layout = top.layout;
    layout->numeric = 2 * count_rows(&top, layout->skipped, is_number) > count - layout->skipped;
    for (size_t i = 0; i < count; i++)
        row_fini(&top.rows[i]);
    return found;
}
