/*
 * `feedctl import records`. Whatever the order of the file, users and deleted keys are written
 * first, so that a private user's posts never show; then posts; then the relations and the likes.
 */
#include "base/mem.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/import/post_import.h"
#include "feedctl/import/record_writes.h"

struct records {
    struct importer importer;
    struct line_spool before_posts;
    struct post_import posts;
    struct line_spool after_posts;
    struct record_tally tally;
};

static bool parse_post(struct post_line *post, const struct line *line, struct error *error)
{
    struct record_line record;
    bool valid = record_line_parse(&record, line, error);
    *post = record.post;
    return valid;
}

/* A server would mint that id again, and polls would stick at it. */
static bool check_id(struct records *records, int64_t id, struct error *error)
{
    if (id_time_ms(id) > records->importer.now_ms) /* an export may be piped in as it is made */
        importer_read_time(&records->importer, error);
    return id_time_ms(id) <= records->importer.now_ms ||
           error_set(error, STATUS_INVALID, "id is ahead of the home server's clock");
}

static bool on_line(void *context, const struct line *line, struct error *error)
{
    struct records *records = context;
    if (line_is_blank(line))
        return true;
    struct record_line record;
    struct error cause;
    bool valid =
        record_line_parse(&record, line, &cause) && check_id(records, record.post.id, &cause);
    records->importer.lines += valid;
    bool early = record.type == RECORD_USER || record.type == RECORD_DELETED_KEY;
    bool going = !valid ? importer_bad_line(&records->importer, line->number, &cause, error)
                 : record.type == RECORD_POST
                     ? post_import_add(&records->posts, line, &record.post, error)
                     : line_spool_add(early ? &records->before_posts : &records->after_posts, line,
                                      0, error);
    record_line_fini(&record);
    return going;
}

static bool on_end(void *context, struct error *error)
{
    struct records *records = context;
    return post_import_end_reading(&records->posts, error);
}

static bool write_all(struct records *records, struct error *error)
{
    struct importer *importer = &records->importer;
    struct importer_outcome outcome = {0};
    importer_catch_signals();
    if (record_writes_run(importer, &records->before_posts, &records->tally, &outcome.error) &&
        post_import_write(&records->posts, &outcome.error))
        record_writes_run(importer, &records->after_posts, &records->tally, &outcome.error);
    outcome.added = records->posts.counts[IMPORT_ADDED] + records->tally.added;
    return importer_finish(importer, &outcome, error);
}

static void report(const struct records *records)
{
    const struct post_import *posts = &records->posts;
    const struct record_tally *tally = &records->tally;
    const struct importer_figure figures[] = {
        {"new", "new records", posts->counts[IMPORT_ADDED] + tally->added},
        {"known", "already known", posts->counts[IMPORT_KNOWN] + tally->known},
        {"deleted", "deleted or erased earlier, and left so",
         posts->counts[IMPORT_DELETED] + tally->erased},
        {"repeated", "repeated keys", posts->repeated_keys},
        {"unmatched", "refer to a key that names no post", posts->unmatched + tally->unmatched},
    };
    importer_report(&records->importer, figures, ARRAY_SIZE(figures));
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct records records = {.importer.ctl = ctl};
    post_import_init(&records.posts, &records.importer, parse_post);
    bool done = importer_read_time(&records.importer, error) &&
                importer_read(&records.importer,
                              (struct importer_reader){on_line, on_end, &records}, error) &&
                write_all(&records, error);
    if (done)
        report(&records);
    line_spool_fini(&records.before_posts);
    line_spool_fini(&records.after_posts);
    post_import_fini(&records.posts);
    return done;
}

const struct command import_records_command = {
    .name = "import records",
    .operands = "FILE",
    .summary = "add users, posts, relations and likes from JSON Lines; - is standard input",
    .min_operands = 1,
    .max_operands = 1,
    .options = IMPORTER_OPTIONS,
    .query_timeout_ms = IMPORTER_QUERY_TIMEOUT_MS,
    .uses = "redis nats limits.follows limits.mutes limits.blocks",
    .run = run,
};
