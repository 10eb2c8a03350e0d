/* A file read as an edge list, as posts and as records. The API shares the rules for a post's
 * content. */
#include "feedctl/import/reader.h"
#include "feedctl/import/record.h"
#include "feedctl/import/source.h"
#include "fuzz.h"

static bool on_entry(void *context, const struct file_entry *entry, struct error *error)
{
    static const uint8_t hash_key[USER_HASH_KEY_SIZE];
    struct reader **reader = context;
    struct reader_row row;
    if (!reader_map(*reader, entry, &row, error)) {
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
    struct error failure = {0};
    struct error error;
    struct dialect dialect = {.type = type};
    struct source *source = mem_check(source_open(path, encoding, &failure));
    struct reader *reader =
        reader_new(&dialect, (struct entry_sink){on_entry, on_bad_line, on_note, &reader});
    bool going = true;
    struct line line;
    for (int64_t number = 0; source_next(source, &line, &failure);) {
        number += !line.is_rest;
        assert(line.number == number);
        /* An exact copy, so that reading past the line's end shows. */
        char *text = memcpy(mem_new(line.size), line.text, line.size);
        line.text = text;
        going = going && reader_add(reader, &line, &error);
        free(text);
    }
    if (failure.status != STATUS_OK)
        assert_refusal(&failure);
    if (!going || !reader_end(reader, &error))
        assert_refusal(&error);
    reader_free(reader);
    source_close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct row_type *types[] = {&edge_type, &post_type, &any_record};
    const char *path = fuzz_file(data, size);
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        read_file(path, size > 0 && data[0] == 0xff ? "UTF-16" : NULL, types[i]);
    return 0;
}
