/* What every import shares: it stages the whole file, checks it, and only then writes. */
#pragma once

#include "feedctl/cli/ctl.h"
#include "feedctl/import/reader.h"
#include "imports/batches.h"
#include "store/admin/staging.h"

/* clang-format off */
#define IMPORTER_OPTIONS \
    {"map", "FIELD=COLUMN", "which column holds a field; repeat it for others"}, \
    {"dry-run", NULL, "check the file and show its first rows as they are understood"}, \
    {"encoding", "NAME", "the file's encoding, for iconv; UTF-8 unless given"}, \
    {"skip-bad", NULL, "list bad lines and go on, rather than change nothing"}
#define DATES_OPTION {"dates", "ORDER", "day-first or month-first, for dates such as 01/02/2024"}
/* clang-format on */

enum {
    IMPORTER_QUERY_TIMEOUT_MS = 60000,
    IMPORTER_QUEUE_ROWS = 500,
};

/*
 * Checks a row, whose dates are Unix milliseconds by now, and adds it to the staging. If the row is
 * bad it sets `cause`. It returns false only to end the import.
 */
typedef bool importer_stage_fn(void *context, const struct reader_row *row, struct error *cause,
                               struct error *error);

/* The owner sets the first four, and ends with importer_fini(). */
struct importer {
    struct ctl *ctl;
    enum staging_kind kind;
    importer_stage_fn *stage;
    void *context;

    struct staging staging;
    bool is_dry_run;
    int64_t now_ms; /* whatever is written live from here on is newer */
    int64_t lines;  /* good ones */
    int64_t ended;  /* of those; the owner counts them */
    int64_t bad_lines;
    struct import_tally tally;

    struct source *source;
    struct reader reader;
    enum choice day_first;
    struct reader_row queue[IMPORTER_QUEUE_ROWS]; /* until their dates are read */
    size_t queued;
    size_t queued_size;
    json_t *first_rows;
};

void importer_fini(struct importer *importer);

/* Reads the command's file, and waits for earlier imports. It fails if there are only bad lines. */
bool importer_read(struct importer *importer, const struct row_type *type, struct error *error);

/* Sets `now_ms`. */
bool importer_read_time(struct importer *importer, struct error *error);

/* With --skip-bad, lists the line and returns true. Otherwise makes it the error. */
bool importer_bad_line(struct importer *importer, int64_t line, const struct error *cause,
                       struct error *error);
void importer_note(int64_t line, const char *text);

/* Adds one of these two to an error, and returns false. */
#define NOTHING_IMPORTED "Nothing was imported"
#define PARTLY_IMPORTED "The import is not complete: running it again doubles nothing"
bool importer_fail(struct error *error, const char *effect);

/* Commits the staged follows or posts, and applies them. */
bool importer_write(struct importer *importer, struct error *error);

/* Makes every live process show what is stored. */
bool importer_finish(struct importer *importer, int64_t added, struct error *error);

struct importer_figure {
    const char *name; /* for --json */
    const char *label;
    int64_t value;
};

/* Prints the lines, these figures and the bad lines; or for a dry run, what it has understood. */
void importer_report(const struct importer *importer, const struct importer_figure *figures,
                     size_t count);
