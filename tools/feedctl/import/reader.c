#include "feedctl/import/reader.h"

#include "base/mem.h"
#include "base/part.h"
#include "feed/content.h"
#include "feed/fields.h"
#include "feedctl/import/artefact.h"
#include "feedctl/import/json_file.h"
#include "feedctl/import/table.h"
#include "store/data/user_field.h"

enum {
    COLUMNS_LISTED_MAX = 100
};

#define YES " true t yes y 1 1.0 on "
#define NO " false f no n 0 0.0 off "
#define NOTHING " \\n null none nil na n/a nan nat 0000-00-00 "
#define IN_FORCE \
    " active accepted approved confirmed following published public unlisted visible live "
#define DELETED " deleted removed "
#define NOT_IN_FORCE DELETED "ended inactive unfollowed pending requested rejected declined draft "
#define ASKED " pending requested "

/* Values. -------------------------------------------------------------------------------------- */

static bool is_among(const json_t *value, const char *words)
{
    char word[32];
    if (json_is_boolean(value) || json_is_number(value))
        snprintf(word, sizeof word, " %.12g ", json_is_true(value) ? 1 : json_number_value(value));
    else if (json_is_string(value) && json_string_length(value) < sizeof word - 2)
        snprintf(word, sizeof word, " %s ", json_string_value(value));
    else
        return false;
    return strcasestr(words, word) != NULL;
}

/* A new reference, or NULL if it is empty. Only a text keeps its blanks. */
static json_t *value_at(const struct file_entry *entry, size_t column, enum field_kind kind)
{
    if (entry->object != NULL)
        return json_incref(field_get(entry->object, entry->names[column]));
    const char *cell = row_field(entry->row, column);
    cell += kind != FIELD_TEXT ? strspn(cell, " ") : 0;
    size_t size = strlen(cell);
    while (kind != FIELD_TEXT && size > 0 && cell[size - 1] == ' ')
        size--;
    json_t *value = size > 0 ? mem_check(json_stringn_nocheck(cell, size)) : NULL;
    if (kind <= FIELD_TEXT || !is_among(value, NOTHING))
        return value;
    json_decref(value);
    return NULL;
}

static bool take_liveness(struct reader_row *row, const struct field *field, const char *column,
                          const json_t *value, struct error *cause)
{
    const char *text = json_is_string(value) ? json_string_value(value) : NULL;
    bool is_zero_date = text != NULL && (text[0] == '\0' || strncmp(text, "000", 3) == 0);
    if (strcmp(row->type->name, "follow_request") == 0 &&
        (strcmp(field->name, "pending") == 0 || field->kind == FIELD_STATUS)) {
        row->has_ended |= !is_among(value, ASKED) && !is_among(value, YES);
        return true;
    }
    bool has_ended = field->kind == FIELD_ENDED
                         ? !is_among(value, NO) && !is_zero_date
                         : is_among(value, field->kind == FIELD_LIVE ? NO : NOT_IN_FORCE);
    row->has_ended |= has_ended;
    row->is_deleted |= has_ended && (!strcmp(field->name, "deleted") || is_among(value, DELETED));
    return has_ended || field->kind == FIELD_ENDED ||
           is_among(value, field->kind == FIELD_LIVE ? YES : IN_FORCE) ||
           error_set(cause, STATUS_INVALID,
                     "%.60s is \"%.60s\", which leaves open whether everyone may see the row. If "
                     "everyone may, add --map ignore=%.60s",
                     column, text != NULL ? text : "not a word", column);
}

static bool take_value(struct reader_row *row, const struct file_entry *entry,
                       const struct field *field, const char *column, json_t *value,
                       struct error *cause)
{
    if (field->kind >= FIELD_ENDED)
        return take_liveness(row, field, column, value, cause);
    const char *text = json_string_value(value);
    const char *artefact = field->kind == FIELD_NAME && entry->row != NULL
                               ? artefact_describe(text, entry->has_numeric_ids)
                               : NULL;
    if (artefact != NULL)
        return error_set(cause, STATUS_INVALID, "%s is \"%.60s\", %s", field->name, text, artefact);
    json_t *converted = NULL;
    if (field->kind == FIELD_FLAG && (is_among(value, YES) || is_among(value, NO)))
        converted = json_boolean(is_among(value, YES));
    else if (field->kind == FIELD_JSON && text != NULL)
        converted = content_parse(text, json_string_length(value), &(struct error){0});
    else if (field->kind == FIELD_DATE && json_is_integer(value))
        converted = json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (field->kind == FIELD_DATE && text == NULL)
        converted = json_sprintf(json_is_real(value) ? "%.6f" : "?", json_real_value(value));
    if (field->kind == FIELD_DATE && json_object_get(row->fields, field->name) == NULL)
        row->dates[row->date_count++] = field->name;
    json_object_set_new_nocheck(row->fields, field->name,
                                converted != NULL ? converted : json_incref(value));
    return true;
}

/* Rows. ---------------------------------------------------------------------------------------- */

static bool match(struct reader *reader, const struct file_entry *entry,
                  const struct row_type *type, struct error *cause)
{
    if (entry->row != NULL && reader->matched == type)
        return true;
    if (entry->count > ENTRY_COLUMNS_MAX)
        return error_set(cause, STATUS_TOO_LARGE, "it has more than %d columns", ENTRY_COLUMNS_MAX);
    for (size_t column = 0; column < entry->count; column++) {
        reader->listed[column] = false;
        for (size_t i = 0; i < reader->dialect.map_count; i++)
            reader->maps_seen[i] |= dialect_maps_column(&reader->dialect, i, entry->names[column]);
    }
    bool clear =
        columns_match(&reader->dialect, type, entry->names, entry->count, reader->fields, cause);
    reader->matched = clear ? type : NULL;
    return clear;
}

static bool find_type(struct reader *reader, const struct file_entry *entry, struct reader_row *row,
                      struct error *cause)
{
    row->type = reader->dialect.type;
    if (row->type != &any_record)
        return true;
    if (!match(reader, entry, &any_record, cause))
        return false;
    size_t column = columns_index(any_record.fields, reader->fields, entry->count);
    json_t *name = column < entry->count ? value_at(entry, column, FIELD_OTHER) : NULL;
    row->type = json_is_string(name) ? record_type_named(json_string_value(name)) : NULL;
    json_decref(name);
    return row->type != NULL ||
           error_set(cause, STATUS_INVALID,
                     "type must be " RECORD_TYPES "; for a file of one type, use --type");
}

static bool is_field_of_part(const struct row_type *type, const char *name)
{
    PARTS_FOREACH_ROW (struct user_field, field, user_fields)
        if (strcmp(type->name, "user") == 0 && strcmp(field->name, name) == 0)
            return true;
    return false;
}

static bool take_column(struct reader *reader, const struct file_entry *entry, size_t column,
                        struct reader_row *row, struct error *cause)
{
    const char *name = entry->names[column];
    const struct field *field = reader->fields[column];
    struct field of_part = {name, FIELD_OTHER, ""};
    if (field == NULL && is_field_of_part(row->type, name))
        field = &of_part;
    bool left_out = field == NULL || field->kind == FIELD_IGNORED;
    if (left_out && reader->listed[column])
        return true;
    json_t *value = value_at(entry, column, left_out ? FIELD_OTHER : field->kind);
    if (value == NULL)
        return true;
    if (!reader->listed[column] && json_object_size(reader->columns) < COLUMNS_LISTED_MAX &&
        !json_is_null(json_object_get(reader->columns, name)))
        json_object_set_new(reader->columns, name,
                            left_out ? json_null() : json_string(field->name));
    reader->listed[column] = true;
    bool valid = left_out || take_value(row, entry, field, name, value, cause);
    json_decref(value);
    return valid;
}

static bool check_required(const struct reader *reader, const struct file_entry *entry,
                           const struct reader_row *row, struct error *cause)
{
    for (const struct field *field = row->type->fields;
         field < row->type->fields + row->type->required; field++) {
        if (json_object_get(row->fields, field->name) != NULL)
            continue;
        if (columns_index(field, reader->fields, entry->count) < entry->count)
            return error_set(cause, STATUS_INVALID, "%s is empty", field->name);
        columns_refuse("is missing", field->name, entry->names, entry->count, cause);
        return error_prefix(cause, "%s ", field->name);
    }
    return true;
}

bool reader_map(struct reader *reader, const struct file_entry *entry, struct reader_row *row,
                struct error *cause)
{
    *row = (struct reader_row){.line = entry->line, .fields = mem_check(json_object())};
    bool valid = find_type(reader, entry, row, cause) && match(reader, entry, row->type, cause);
    for (size_t column = 0; valid && column < entry->count; column++)
        valid = take_column(reader, entry, column, row, cause);
    if (valid && check_required(reader, entry, row, cause))
        return true;
    json_decref(row->fields);
    return false;
}

bool reader_run(struct reader *reader, const struct file_io *io, struct error *error)
{
    struct line line;
    error->status = STATUS_OK;
    do {
        if (!io->next_line(io->context, &line, error))
            return error->status == STATUS_OK;
    } while (line_is_made_of(&line, " \t"));
    bool read = json_file_starts_with(&line) ? json_file_read(io, line, error)
                                             : table_read(&reader->dialect, io, line, error);
    if (!read || error->status != STATUS_OK)
        return false;
    for (size_t i = 0; reader->matched != NULL && i < reader->dialect.map_count; i++)
        if (!reader->maps_seen[i])
            return error_set(error, STATUS_INVALID, "--map %.100s: the file has no such column",
                             reader->dialect.maps[i]);
    return true;
}
