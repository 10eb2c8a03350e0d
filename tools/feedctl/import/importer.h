/* What every import shares: it stages the whole file, checks it, and only then writes. */
#pragma once

#include "feedctl/cli/ctl.h"
#include "feedctl/import/reader.h"
#include "store/admin/staging.h"

/* clang-format off */
#define IMPORTER_COMMAND \
    .operands = "FILE", .min_operands = 1, .max_operands = 1, .query_timeout_ms = 60000
#define IMPORTER_OPTIONS \
    {"map", "FIELD=COLUMN", "which column holds a field; repeat it for others"}, \
    {"dry-run", NULL, "check the file and show its first rows as they are understood"}, \
    {"encoding", "NAME", "the file's encoding, for iconv; UTF-8 unless given"}, \
    {"skip-bad", NULL, "list bad lines and go on, rather than change nothing"}
#define DATES_OPTION {"dates", "ORDER", "day-first or month-first, for dates such as 01/02/2024"}
/* clang-format on */

enum {
    IMPORTER_QUEUE_ROWS = 500
};

/* docs/import.md says what each counts. The importer keeps the first two. */
struct import_counts {
    int64_t lines;
    int64_t bad_lines;
    int64_t ended;
    int64_t added;
    int64_t known;
    int64_t deleted;
    int64_t repeated;
    int64_t self_follows;
    int64_t unmatched;
    int64_t future;
    int64_t undated;
};

struct importer;

/* What differs between follows and records. */
struct import_plan {
    enum staging_kind kind;

    /* Checks and stages a row, whose dates are Unix milliseconds by now. If the row is bad it sets
     * `cause`. It returns false only to end the import. */
    bool (*stage)(struct importer *importer, const struct reader_row *row, struct error *cause,
                  struct error *error);

    /* The first compares the whole file with what is stored. A dry run leaves out the second. */
    bool (*check)(struct importer *importer, struct error *error);
    bool (*write)(struct importer *importer, struct error *error);
};

struct importer {
    struct ctl *ctl;
    struct ops *ops;
    const struct import_plan *plan;
    void *context; /* the plan's own */
    struct staging staging;
    bool is_dry_run;
    int64_t now_ms; /* whatever is written live from here on is newer */
    struct import_counts counts;

    struct source *source;
    struct reader reader;
    enum choice day_first;
    struct reader_row queue[IMPORTER_QUEUE_ROWS]; /* until their dates are read */
    size_t queued;
    size_t queued_size;
    json_t *first_rows;
};

/* Imports the command's file, and prints the counts; or for a dry run, what it has understood. */
bool importer_run(struct ctl *ctl, const struct row_type *type, const struct import_plan *plan,
                  void *context, struct error *error);

/* Sets `now_ms`. */
bool importer_read_time(struct importer *importer, struct error *error);

/* With --skip-bad, lists the line and returns true. Otherwise makes it the error. */
bool importer_bad_line(struct importer *importer, int64_t line, const struct error *cause,
                       struct error *error);
void importer_note(int64_t line, const char *text);

/* Commits the staged follows or posts, and applies them. A follow counts as known until then. */
bool importer_write(struct importer *importer, struct error *error);
