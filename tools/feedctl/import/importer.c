#include "feedctl/import/importer.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/timestamp.h"
#include "imports/apply.h"
#include "store/admin/import.h"
#include "store/log/tick.h"

enum {
    PROGRESS_LINES = 1024,
    QUEUE_SIZE = 2 << 20,
    DATE_SIZE_MAX = 99,
    FIRST_ROWS = 5,
    TURN_MS = 100,
    MOVES_MAX = 300,
    ANALYZE_FROM = 100000, /* rows; for fewer, autovacuum is soon enough */
};

bool importer_bad_line(struct importer *importer, int64_t line, const struct error *cause,
                       struct error *error)
{
    if (command_line_option(&importer->ctl->line, "skip-bad") == NULL)
        return error_set(error, cause->status, "line %jd: %s", (intmax_t)line, cause->detail);
    importer->counts.bad_lines++;
    terminal_line(stderr, "line %jd: skipped: %s", (intmax_t)line, cause->detail);
    return true;
}

void importer_note(int64_t line, const char *text)
{
    terminal_line(stderr, "line %jd: %s", (intmax_t)line, text);
}

bool importer_read_time(struct importer *importer, struct error *error)
{
    bool read = import_read_time(importer->ops->store, &importer->now_ms, error);
    importer->now_ms -= read;
    return read;
}

/* Dates, which PostgreSQL reads for many rows at once. ----------------------------------------- */

static bool read_dates(struct importer *importer, PGresult **dates, struct error *error)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *texts = lio_pg_add_text_array(&params);
    for (size_t i = 0; i < importer->queued; i++) {
        const struct reader_row *row = &importer->queue[i];
        for (size_t n = 0; n < row->date_count; n++) {
            const char *date = json_string_value(json_object_get(row->fields, row->dates[n]));
            lio_pg_push_text(texts, strlen(date) <= DATE_SIZE_MAX ? date : "");
        }
    }
    *dates = import_read_dates(importer->ops->store, &params, importer->day_first, error);
    return *dates != NULL;
}

static void take_dates(const struct reader_row *row, struct lio_pg_row *dates, struct error *cause)
{
    for (size_t n = 0; n < row->date_count; n++) {
        struct lio_pg_row date = {dates->rows, dates->index++, 0};
        int64_t unix_ms = lio_pg_next_int(&date);
        const char *fault = lio_pg_next_text(&date);
        if (fault != NULL)
            error_format(cause, STATUS_INVALID, "%s \"%.60s\" %s", row->dates[n],
                         json_string_value(json_object_get(row->fields, row->dates[n])), fault);
        json_object_set_new(row->fields, row->dates[n], json_integer(unix_ms));
    }
}

/* Reading. ------------------------------------------------------------------------------------- */

static void keep_for_report(struct importer *importer, const struct reader_row *row)
{
    json_t *shown = mem_check(json_copy(row->fields));
    for (size_t n = 0; n < row->date_count; n++) {
        int64_t unix_ms = json_integer_value(json_object_get(shown, row->dates[n]));
        json_object_set_new(shown, row->dates[n], json_string(timestamp_format(unix_ms).text));
    }
    if (row->has_ended)
        json_object_set_new(shown, "deleted", json_true());
    json_array_append_new(importer->first_rows,
                          json_pack("{s:I, s:o}", "line", (json_int_t)row->line, "fields", shown));
}

static bool stage_row(struct importer *importer, const struct reader_row *row,
                      struct lio_pg_row *dates, struct error *error)
{
    struct error cause;
    cause.status = STATUS_OK;
    take_dates(row, dates, &cause);
    if (cause.status == STATUS_OK && !importer->plan->stage(importer, row, &cause, error))
        return false;
    if (cause.status != STATUS_OK)
        return importer_bad_line(importer, row->line, &cause, error);
    if (importer->counts.lines++ < FIRST_ROWS)
        keep_for_report(importer, row);
    return true;
}

static void empty_queue(struct importer *importer)
{
    while (importer->queued > 0)
        json_decref(importer->queue[--importer->queued].fields);
    importer->queued_size = 0;
}

static bool stage_queue(struct importer *importer, struct error *error)
{
    PGresult *dates = NULL;
    bool going = importer->plan->kind == STAGING_FOLLOWS || importer->queued == 0 ||
                 read_dates(importer, &dates, error);
    struct lio_pg_row next = {dates, 0, 0};
    for (size_t i = 0; going && i < importer->queued; i++)
        going = stage_row(importer, &importer->queue[i], &next, error);
    PQclear(dates);
    empty_queue(importer);
    return going;
}

/* The rows above it come first, since one of them may be bad too. */
static bool on_bad_line(void *importer, int64_t line, const struct error *cause,
                        struct error *error)
{
    return stage_queue(importer, error) && importer_bad_line(importer, line, cause, error);
}

static bool on_entry(void *context, const struct file_entry *entry, struct error *error)
{
    struct importer *importer = context;
    struct error cause;
    if (!reader_map(&importer->reader, entry, &importer->queue[importer->queued], &cause))
        return on_bad_line(importer, entry->line, &cause, error);
    return (++importer->queued < IMPORTER_QUEUE_ROWS && importer->queued_size < QUEUE_SIZE) ||
           stage_queue(importer, error);
}

static bool next_line(void *context, struct line *line, struct error *error)
{
    struct importer *importer = context;
    bool read = source_next(importer->source, line, error);
    importer->queued_size += line->size;
    if (line->number % PROGRESS_LINES == 0)
        terminal_progress("reading: %jd lines", (intmax_t)line->number);
    return read;
}

static bool read_file(struct importer *importer, struct error *error)
{
    const struct command_line *command = &importer->ctl->line;
    importer->source =
        source_open(command->operands[0], command_line_option(command, "encoding"), error);
    if (importer->source == NULL)
        return false;
    struct file_io io = {next_line, on_entry, on_bad_line, importer_note, importer};
    bool read =
        importer_read_time(importer, error) &&
        staging_open(&importer->staging, importer->ops->store, importer->plan->kind, error) &&
        reader_run(&importer->reader, &io, error) && stage_queue(importer, error);
    source_close(importer->source);
    if (read && importer->counts.lines == 0 && importer->counts.bad_lines > 0)
        return error_set(error, STATUS_INVALID, "every line is bad");
    if (read && importer->counts.lines == 0)
        terminal_line(stderr, "the file has nothing to import; did its export fail?");
    return read;
}

static bool read_options(struct importer *importer, struct error *error)
{
    const struct command_line *command = &importer->ctl->line;
    const char *dates = command_line_option(command, "dates");
    importer->is_dry_run = command_line_option(command, "dry-run") != NULL;
    importer->day_first = dates == NULL                     ? CHOICE_UNCHANGED
                          : strcmp(dates, "day-first") == 0 ? CHOICE_YES
                                                            : CHOICE_NO;
    if (importer->day_first == CHOICE_NO && strcmp(dates, "month-first") != 0)
        return error_set(error, STATUS_INVALID, "--dates must be day-first or month-first");
    const char *map;
    for (int i = 0; (map = command_line_option_at(command, "map", i)) != NULL; i++)
        if (!dialect_add_map(&importer->reader.dialect, map, error))
            return false;
    return true;
}

/* Writing. ------------------------------------------------------------------------------------- */

/* Whatever has been committed by now, the workers finish. */
static void on_signal(int number)
{
    static const char text[] = "feedctl: interrupted; running the import again doubles nothing\n";
    (void)number;
    _exit(write(STDERR_FILENO, text, sizeof text - 1) < 0 ? 2 : 1);
}

/* A move of shards interrupts it, and it goes on with the new map. */
static bool apply(struct ops *ops, int64_t batches, struct import_tally *tally, struct error *error)
{
    static const atomic_bool never;
    for (int moves = 0;; moves++) {
        struct call call = {0};
        import_apply(ops->store, ops_timelines(ops), &never, tally, call_done, &call);
        for (; !call.done; lio_loop_turn(ops->loop, TURN_MS))
            if (batches > 0)
                terminal_progress("writing: %jd%%", (intmax_t)(100 * tally->batches / batches));
        if (call_wait(ops->loop, &call, error))
            return true;
        usleep(1000 * TURN_MS);
        if (error->status != STATUS_MOVED || moves == MOVES_MAX || !load_cluster(ops, error))
            return false;
    }
}

/* This import is checked against what is stored, so that must be whole. */
static bool finish_earlier_import(struct importer *importer, struct error *error)
{
    struct ops *ops = importer->ops;
    bool taken = false;
    return importer->is_dry_run ||
           (WAIT_FOR(ops->loop, error, import_take_over, ops->store, true, &taken) &&
            (!taken || apply(ops, 0, &(struct import_tally){0}, error)));
}

bool importer_write(struct importer *importer, struct error *error)
{
    int64_t batches;
    struct import_tally tally = {0};
    bool written = staging_commit(&importer->staging, importer->plan->kind, &batches, error) &&
                   apply(importer->ops, batches, &tally, error);
    importer->counts.added += tally.follows;
    importer->counts.known -= tally.follows;
    return written;
}

/* Makes every live process show what is stored. */
static bool finish(struct importer *importer, struct error *error)
{
    struct ops *ops = importer->ops;
    struct calls calls;
    terminal_progress("refreshing feeds");
    calls_init(&calls);
    STORE_FOREACH_NODE (node, ops->store) {
        tick_log_pending(ops->store, node, join_done, join_add(&calls.join));
        if (importer->counts.added >= ANALYZE_FROM)
            import_analyze(ops->store, node, join_done, join_add(&calls.join));
    }
    return calls_wait(ops->loop, &calls, error) && wait_for_catch_up(ops, error);
}

/* Reporting. ----------------------------------------------------------------------------------- */

static json_t *report_left_out(const struct importer *importer)
{
    json_t *names = mem_check(json_array());
    struct buf list = {0};
    const char *name;
    json_t *field;
    json_object_foreach (importer->reader.columns, name, field) {
        if (json_is_null(field)) {
            json_array_append_new(names, json_string(name));
            buf_printf(&list, "%s\"%s\"", list.size > 0 ? ", " : "", name);
        }
    }
    if (list.size > 0)
        terminal_line(stderr, "left out: %s; to use one, add --map FIELD=COLUMN", list.data);
    buf_fini(&list);
    return names;
}

static void print_understanding(const struct importer *importer)
{
    const char *name;
    json_t *value;
    json_object_foreach (importer->reader.columns, name, value)
        terminal_line(stdout, "column \"%s\": %s", name,
                      json_is_null(value) ? "left out" : json_string_value(value));
    size_t i;
    json_array_foreach (importer->first_rows, i, value) {
        char *fields = mem_check(json_dumps(json_object_get(value, "fields"), 0));
        terminal_line(stdout, "line %jd: %s",
                      (intmax_t)json_integer_value(json_object_get(value, "line")), fields);
        free(fields);
    }
    terminal_line(stdout, "This is a dry run, so nothing was imported.");
}

static json_t *report_counts(const struct importer *importer)
{
    const struct import_counts *counts = &importer->counts;
    bool wrote = !importer->is_dry_run;
    bool follows = importer->reader.dialect.type == &edge_type;
    bool posts = importer->reader.dialect.type == &post_type;
    const char *new_rows = posts ? "new posts" : "new records";
    const struct {
        bool applies;
        const char *name; /* for --json */
        const char *label;
        int64_t value;
    } figures[] = {
        {true, "lines", "lines", counts->lines},
        {wrote, "new", follows ? "new follows" : new_rows, counts->added},
        {wrote, "known", "already known", counts->known},
        {wrote && !follows, "deleted", "deleted or erased earlier, and left so", counts->deleted},
        {wrote, "repeated", follows ? "repeated lines" : "repeated keys", counts->repeated},
        {wrote && follows, "self_follows", "self-follows", counts->self_follows},
        {wrote && !follows, "unmatched", "refer to a key that names no post", counts->unmatched},
        {wrote && posts, "future", "dated in the future, so placed at the time of import",
         counts->future},
        {wrote && posts, "undated", "without a date, so placed at the time of import",
         counts->undated},
        {true, "ended", "deleted or not in force, so left out", counts->ended},
        {true, "bad_lines", "bad lines skipped", counts->bad_lines},
    };
    json_t *report = mem_check(json_object());
    for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
        if (figures[i].applies)
            json_object_set_new(report, figures[i].name, json_integer(figures[i].value));
        if (figures[i].applies && !importer->ctl->line.json)
            terminal_line(stdout, "%10jd  %s", (intmax_t)figures[i].value, figures[i].label);
    }
    return report;
}

static void print_report(const struct importer *importer)
{
    json_t *left_out = report_left_out(importer);
    json_t *report = report_counts(importer);
    json_object_set_new(report, "left_out", left_out);
    if (importer->is_dry_run) {
        json_object_set(report, "columns", importer->reader.columns);
        json_object_set(report, "rows", importer->first_rows);
    }
    if (importer->ctl->line.json)
        terminal_json(json_incref(report));
    else if (importer->is_dry_run)
        print_understanding(importer);
    json_decref(report);
}

/* The whole import. ---------------------------------------------------------------------------- */

static bool fail(struct error *error, const char *effect)
{
    struct error cause = *error;
    return error_set(error, cause.status, "%.*s. %s",
                     (int)(sizeof cause.detail - strlen(effect) - 3), cause.detail, effect);
}

static bool import(struct importer *importer, struct error *error)
{
    if (!read_file(importer, error) || !staging_seal(&importer->staging, error) ||
        !finish_earlier_import(importer, error) || !importer->plan->check(importer, error))
        return fail(error, "Nothing was imported");
    return importer->is_dry_run ||
           (importer->plan->write(importer, error) && finish(importer, error)) ||
           fail(error, "The import is not complete: running it again doubles nothing");
}

bool importer_run(struct ctl *ctl, const struct row_type *type, const struct import_plan *plan,
                  void *context, struct error *error)
{
    struct importer importer = {ctl, &ctl->ops, plan, context, .reader.dialect.type = type};
    importer.reader.columns = mem_check(json_object());
    importer.first_rows = mem_check(json_array());
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    bool done = read_options(&importer, error) && import(&importer, error);
    if (done)
        print_report(&importer);
    empty_queue(&importer);
    staging_close(&importer.staging);
    json_decref(importer.reader.columns);
    json_decref(importer.first_rows);
    return done;
}
