/* `feedctl import posts` and `feedctl import records`. */
#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/import/posts.h"
#include "feedctl/import/record_writes.h"
#include "store/data/record_kind.h"

/* Whatever the order of the file, privacy and blocks are in place before any post shows. */
enum pass {
    PASS_USERS,
    PASS_RELATIONS,
    PASS_POSTS,
    PASS_LIKES,
    PASS_OF_PARTS, /* and those after it */
};

struct records {
    struct importer importer;
    struct post_tally posts;
    struct record_tally others;
};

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
    static const enum pass passes[] = {
        [RECORD_USER] = PASS_USERS,          [RECORD_DELETED_KEY] = PASS_USERS,
        [RECORD_RELATION] = PASS_RELATIONS,  [RECORD_POST] = PASS_POSTS,
        [RECORD_LIKE] = PASS_LIKES,          [RECORD_ENTRY] = PASS_RELATIONS,
        [RECORD_ENTRY_ON_POST] = PASS_LIKES,
    };
    struct post_digest digests[2] = {0};
    if (record->type == RECORD_POST || record->type == RECORD_DELETED_KEY)
        digests[0] = record_digest(record);
    if (record->type == RECORD_POST)
        digests[1] = record_links_digest(record);
    char *json = mem_check(json_dumps(row->fields, JSON_COMPACT));
    bool is_of_part = record->type == RECORD_OF_PART;
    const int64_t numbers[] = {
        is_of_part ? record->created_ms + INT64_MIN / 2 : importer->lines, row->line,
        is_of_part ? PASS_OF_PARTS + record->of_part->pass : (int)passes[record->type]};
    const char *const texts[] = {digests[0].hex, digests[1].hex, json};
    bool staged = staging_add(&importer->staging, numbers, ARRAY_SIZE(numbers), texts,
                              ARRAY_SIZE(texts), error);
    free(json);
    return staged;
}

/* A deleted post's key is recorded, so that no older file can bring the post back. */
static bool stage(void *context, const struct reader_row *row, struct error *cause,
                  struct error *error)
{
    struct importer *importer = context;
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
    importer->ended += is_left_out && (!is_deleted_key || row->type == &post_type);
    if (is_left_out && !is_deleted_key)
        return true;
    json_object_set_new(row->fields, "type", json_string(row->type->name));
    if (is_deleted_key)
        json_object_set_new(row->fields, "deleted", json_true());
    struct record record;
    bool going = !record_init(&record, row->fields, importer->ctl->ops.cluster.hash_key, cause) ||
                 !check_id(importer, record.id, cause) ||
                 stage_record(importer, row, &record, error);
    record_fini(&record);
    return going;
}

static bool write_for_parts(struct records *records, struct error *error)
{
    for (int pass = 0; pass < RECORD_KIND_PASSES; pass++)
        if (!record_writes_run(&records->importer, PASS_OF_PARTS + pass, &records->others, error))
            return false;
    return true;
}

static bool write_all(struct records *records, struct error *error)
{
    struct importer *importer = &records->importer;
    return record_writes_run(importer, PASS_USERS, &records->others, error) &&
           record_writes_run(importer, PASS_RELATIONS, &records->others, error) &&
           importer_write(importer, error) &&
           record_writes_run(importer, PASS_LIKES, &records->others, error) &&
           write_for_parts(records, error) &&
           importer_finish(importer, records->posts.added + records->others.added, error);
}

static void report(const struct records *records, bool only_posts)
{
    const struct post_tally *posts = &records->posts;
    const struct record_tally *others = only_posts ? &(struct record_tally){0} : &records->others;
    const struct importer_figure figures[] = {
        {"new", only_posts ? "new posts" : "new records", posts->added + others->added},
        {"known", "already known", posts->known + others->known},
        {"deleted", "deleted or erased earlier, and left so", posts->deleted + others->erased},
        {"repeated", "repeated keys", posts->repeated},
        {"unmatched", "refer to a key that names no post", posts->unmatched + others->unmatched},
        {"future", "dated in the future, so placed at the time of import", posts->future},
        {"undated", "without a date, so placed at the time of import", posts->undated},
    };
    importer_report(&records->importer, figures, ARRAY_SIZE(figures) - (only_posts ? 0 : 2));
}

static bool run(struct ctl *ctl, const struct row_type *type, struct error *error)
{
    struct records records = {
        .importer = {ctl, STAGING_RECORDS, stage, .context = &records.importer}};
    struct importer *importer = &records.importer;
    bool done = importer_read(importer, type, error) &&
                ((importer_read_time(importer, error) &&
                  posts_prepare(importer, PASS_POSTS, &records.posts, error)) ||
                 importer_fail(error, NOTHING_IMPORTED)) &&
                (importer->is_dry_run || write_all(&records, error) ||
                 importer_fail(error, PARTLY_IMPORTED));
    if (done)
        report(&records, type == &post_type);
    importer_fini(importer);
    return done;
}

static bool run_posts(struct ctl *ctl, struct error *error)
{
    return run(ctl, &post_type, error);
}

static bool run_records(struct ctl *ctl, struct error *error)
{
    const char *name = command_line_option(&ctl->line, "type");
    const struct row_type *type = name != NULL ? record_type_named(name) : &any_record;
    return type != NULL ? run(ctl, type, error)
                        : error_set(error, STATUS_INVALID, "--type must be " RECORD_TYPES);
}

const struct command import_posts_command = {
    .name = "import posts",
    .operands = "FILE",
    .summary = "add posts from a table or JSON; - is standard input",
    .min_operands = 1,
    .max_operands = 1,
    .options = {IMPORTER_OPTIONS, DATES_OPTION},
    .query_timeout_ms = IMPORTER_QUERY_TIMEOUT_MS,
    .uses = "redis nats",
    .run = run_posts,
};

const struct command import_records_command = {
    .name = "import records",
    .operands = "FILE",
    .summary = "add users, posts, relations and likes; - is standard input",
    .min_operands = 1,
    .max_operands = 1,
    .options = {IMPORTER_OPTIONS,
                DATES_OPTION,
                {"type", "TYPE", "of every row, in place of a column"}},
    .query_timeout_ms = IMPORTER_QUERY_TIMEOUT_MS,
    .uses = "files redis nats limits.follows limits.mutes limits.blocks",
    .run = run_records,
};
