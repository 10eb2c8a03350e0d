#include "files/store_files.h"

#include "base/mem.h"
#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store_files.sql.h"

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct file_commit *commit = result;
    commit->outcome = (int)lio_pg_next_int(row);
    commit->id = lio_pg_next_int(row);
    commit->version = lio_pg_next_int(row);
    commit->missing = mem_copy_string(lio_pg_next_text(row));
}

/* Not in a batch, since a few files of many chunks would hold the clock row for too long. */
void file_commit(struct store *store, const struct file_draft *draft, struct file_commit *commit,
                 done_fn *done, void *context)
{
    static const struct statement statement = {SQL_COMMIT_FILE, STORE_WRITE, read_commit};
    int64_t quota = draft->imported_ms != 0 ? INT64_MAX : store_settings(store)->files.quota;
    int64_t numbers[] = {draft->owner.number, draft->base,   draft->retry_key,
                         draft->fingerprint,  quota,         draft->imported_ms,
                         draft->id,           draft->version};
    const char *texts[] = {draft->owner.name, draft->path, draft->type, draft->hashes};
    struct lio_pg_params params = {0};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        lio_pg_add_int(&params, numbers[i]);
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        lio_pg_add_text(&params, texts[i]);
    routed_call(store, draft->owner.number, &statement, &params, commit, done, context);
}

void file_delete(struct store *store, int64_t owner, int64_t id, int64_t base, int64_t version,
                 int *outcome, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_DELETE_FILES, STORE_WRITE, outcome_read}, 4, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {owner, id, base, version}}, outcome,
                        done, context);
}

static void read_file(struct lio_pg_row *row, void *result)
{
    struct file_sink *sink = result;
    struct file file;
    sink->clock = lio_pg_next_int(row);
    sink->era = lio_pg_next_int(row);
    sink->used = lio_pg_next_int(row);
    file.id = lio_pg_next_int(row);
    file.version = lio_pg_next_int(row);
    file.changed = lio_pg_next_int(row);
    file.created = lio_pg_next_int(row);
    file.conflict_of = lio_pg_next_int(row);
    file.path = lio_pg_next_text(row);
    file.type = lio_pg_next_text(row);
    file.size = lio_pg_next_int(row);
    file.picture = (enum picture_state)lio_pg_next_int(row);
    file.width = lio_pg_next_int(row);
    file.height = lio_pg_next_int(row);
    if (file.id != 0)
        sink->take(sink, &file);
}

void files_list(struct store *store, int64_t owner, int64_t after, int64_t deleted_after,
                size_t limit, struct file_sink *sink, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_FILES, STORE_LOOKUP, read_file}, 4, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {owner, after, deleted_after, (int64_t)limit}};
    batch_call_for_user(store, &statement, &arguments, sink, done, context);
}

void versions_list(struct store *store, int64_t owner, int64_t id, int64_t last, size_t limit,
                   struct file_sink *sink, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_VERSIONS, STORE_LOOKUP, read_file}, 4, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {owner, id, last, (int64_t)limit}};
    batch_call_for_user(store, &statement, &arguments, sink, done, context);
}

void versions_list_all(struct store *store, int64_t owner, int64_t id, int64_t version,
                       size_t limit, struct file_sink *sink, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_ALL_VERSIONS, STORE_LOOKUP, read_file}, 4, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {owner, id, version, (int64_t)limit}};
    batch_call_for_user(store, &statement, &arguments, sink, done, context);
}

static void read_content(struct lio_pg_row *row, void *result)
{
    struct content_of_file *content = result;
    size_t size;
    content->owner = lio_pg_next_int(row);
    content->id = lio_pg_next_int(row);
    content->version = lio_pg_next_int(row);
    content->view = (enum view_of_file)lio_pg_next_int(row);
    content->picture = (enum picture_state)lio_pg_next_int(row);
    content->size = lio_pg_next_int(row);
    content->width = lio_pg_next_int(row);
    content->height = lio_pg_next_int(row);
    snprintf(content->type, sizeof content->type, "%s", lio_pg_next_text(row));
    const void *chunks = lio_pg_next_bytes(row, &size);
    if (size > 0)
        buf_add(&content->chunks, chunks, size);
}

void content_load(struct store *store, int64_t owner, int64_t id, int64_t version,
                  enum view_of_file view, struct content_of_file *content, done_fn *done,
                  void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_CONTENTS, STORE_LOOKUP, read_content}, 4, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {owner, id, version, view}}, content,
                        done, context);
}

void version_attach(struct store *store, int64_t owner, int64_t id, int64_t *version, done_fn *done,
                    void *context)
{
    static const struct batch_statement statement = {
        {SQL_ATTACH_VERSIONS, STORE_WRITE, rows_read_number}, 3, 0, NO_GAP};
    batch_call_for_user(store, &statement,
                        &(struct batch_arguments){.numbers = {owner, id, *version}}, version, done,
                        context);
}

void picture_claim(struct store *store, int node, int64_t lease_ms, struct content_of_file *content,
                   done_fn *done, void *context)
{
    static const struct statement statement = {SQL_CLAIM_PICTURE, STORE_WRITE, read_content};
    store_call_with(store, node, &statement, lease_ms, content, done, context);
}

void picture_finish(struct store *store, const struct content_of_file *content,
                    const char *const types[2], const char *const hashes[2], done_fn *done,
                    void *context)
{
    static const struct batch_statement statement = {
        {SQL_FINISH_PICTURES, STORE_WRITE, NULL}, 6, 4, NO_GAP};
    struct batch_arguments arguments = {{content->owner, content->id, content->version,
                                         content->picture, content->width, content->height},
                                        {types[0], types[1], hashes[0], hashes[1]}};
    batch_call_for_user(store, &statement, &arguments, NULL, done, context);
}
