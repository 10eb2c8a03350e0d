/* A file read as an edge list, as posts and as records. The API shares the rules for a post's
 * content. */
#include "feedctl/import/reader.h"
#include "feedctl/import/record.h"
#include "feedctl/import/source.h"
#include "fuzz.h"

struct reading {
    struct reader reader;
    struct source *source;
    int64_t number;
    char *text;
    bool has_ended;
};

static bool next_line(void *context, struct line *line, struct error *error)
{
    struct reading *reading = context;
    reading->has_ended = !source_next(reading->source, line, error);
    if (reading->has_ended)
        return false;
    reading->number += !line->is_rest;
    assert(line->number == reading->number && line->text[line->size] == '\0');
    /* An exact copy, so that reading past the line's end shows. */
    free(reading->text);
    line->text = reading->text = mem_copy(line->text, line->size);
    return true;
}

static bool on_entry(void *context, const struct file_entry *entry, struct error *failure)
{
    static const uint8_t hash_key[USER_HASH_KEY_SIZE];
    struct reading *reading = context;
    struct error *error = &(struct error){0};
    struct reader_row row;
    (void)failure;
    if (!reader_map(&reading->reader, entry, &row, error)) {
        assert_refusal(error);
        return true;
    }
    struct record record;
    json_object_set_new(row.fields, "type", json_string(row.type->name));
    if (!record_init(&record, row.fields, hash_key, error)) {
        assert_refusal(error);
    } else {
        const char *name = record.user.name;
        assert(name_check("user", name, strlen(name), USER_NAME_MAX, error));
        draft_fingerprint(&record.draft);
        free(record_stored_key(&record, 0));
    }
    record_fini(&record);
    json_decref(row.fields);
    return true;
}

static bool on_bad_line(void *context, int64_t line, const struct error *cause, struct error *error)
{
    (void)context, (void)error;
    assert(line > 0);
    assert_refusal(cause);
    return true;
}

static void on_note(int64_t line, const char *text)
{
    assert(line > 0);
    assert_plain_text(text, strlen(text));
}

static void read_file(const char *path, const char *encoding, const struct row_type *type)
{
    struct error error = {0};
    struct reading reading = {.reader = {{.type = type}, .columns = json_object()},
                              .source = mem_check(source_open(path, encoding, &error))};
    struct file_io io = {next_line, on_entry, on_bad_line, on_note, &reading};
    if (!reader_run(&reading.reader, &io, &error))
        assert_refusal(&error);

    /* The lines below a refusal are checked too. */
    error.status = STATUS_OK;
    for (struct line line; !reading.has_ended && next_line(&reading, &line, &error);)
        continue;
    if (error.status != STATUS_OK)
        assert_refusal(&error);
    json_decref(reading.reader.columns);
    free(reading.text);
    source_close(reading.source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct row_type *types[] = {&edge_type, &post_type, &any_record};
    const char *path = fuzz_file(data, size);
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        read_file(path, size > 0 && data[0] == 0xff ? "UTF-16" : NULL, types[i]);
    return 0;
}
