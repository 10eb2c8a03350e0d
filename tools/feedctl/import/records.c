/* `feedctl import posts` and `feedctl import records`. */
#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/import/posts.h"
#include "feedctl/import/record.h"
#include "feedctl/import/record_writes.h"

/* A server would mint that id again, and polls would stick at it. */
static bool check_id(struct importer *importer, int64_t id, struct error *error)
{
    if (id_time_ms(id) > importer->now_ms) /* an export may be piped in as it is made */
        importer_read_time(importer, error);
    return id_time_ms(id) <= importer->now_ms ||
           error_set(error, STATUS_INVALID, "id is ahead of the home server's clock");
}

static bool stage_record(struct importer *importer, const struct reader_row *row,
                         const struct record *record, struct error *error)
{
    struct post_digest digest = record_digest(record);
    char *json = mem_check(json_dumps(row->fields, JSON_COMPACT));
    int64_t serial =
        record->of_part != NULL ? record->created_ms + INT64_MIN / 2 : importer->counts.lines;
    const int64_t numbers[] = {serial, row->line, record->pass};
    const char *const texts[] = {digest.post, digest.links, json};
    bool staged = STAGING_ADD(&importer->staging, numbers, texts, error);
    free(json);
    return staged;
}

/* A deleted post's key is recorded, so that no older file can bring the post back. */
static bool stage(struct importer *importer, const struct reader_row *row, struct error *cause,
                  struct error *error)
{
    bool is_deleted_key = row->is_deleted && strcmp(row->type->name, "post") == 0 &&
                          json_object_get(row->fields, "key") != NULL;
    if (row->has_ended && strcmp(row->type->name, "user") == 0) {
        error_format(cause, STATUS_INVALID,
                     "this account is deleted, but other lines may hold what it wrote. Erase it "
                     "first with DELETE /users/{id}, and take this line out");
        return true;
    }
    /* An export has these two, but an import notifies nobody, and reports nobody. */
    bool is_left_out = row->has_ended || strcmp(row->type->name, "notification") == 0 ||
                       strcmp(row->type->name, "report") == 0;
    importer->counts.ended += is_left_out && (!is_deleted_key || row->type == &post_type);
    if (is_left_out && !is_deleted_key)
        return true;
    json_object_set_new(row->fields, "type", json_string(row->type->name));
    if (is_deleted_key)
        json_object_set_new(row->fields, "deleted", json_true());
    struct record record;
    bool going = !record_init(&record, row->fields, importer->ops->cluster.hash_key, cause) ||
                 !check_id(importer, record.id, cause) ||
                 stage_record(importer, row, &record, error);
    record_fini(&record);
    return going;
}

static const struct import_plan plan = {STAGING_RECORDS, stage, posts_prepare, record_writes_run};

static bool run_posts(struct ctl *ctl, struct error *error)
{
    return importer_run(ctl, &post_type, &plan, NULL, error);
}

static bool run_records(struct ctl *ctl, struct error *error)
{
    const char *name = command_line_option(&ctl->line, "type");
    const struct row_type *type = name != NULL ? record_type_named(name) : &any_record;
    return type != NULL ? importer_run(ctl, type, &plan, NULL, error)
                        : error_set(error, STATUS_INVALID, "--type must be " RECORD_TYPES);
}

const struct command import_posts_command = {
    .name = "import posts",
    .summary = "add posts from a table or JSON; - is standard input",
    IMPORTER_COMMAND,
    .options = {IMPORTER_OPTIONS, DATES_OPTION},
    .uses = "redis nats",
    .run = run_posts,
};

const struct command import_records_command = {
    .name = "import records",
    .summary = "add users, posts, relations and likes; - is standard input",
    IMPORTER_COMMAND,
    .options = {IMPORTER_OPTIONS,
                DATES_OPTION,
                {"type", "TYPE", "of every row, in place of a column"}},
    .uses = "files redis nats limits.follows limits.mutes limits.blocks",
    .run = run_records,
};
