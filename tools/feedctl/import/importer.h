/*
 * What every import shares. It first reads and checks the whole file, into temporary files, and
 * only then writes. Whatever ends the writing, feeds are then made to show what was written.
 */
#pragma once

#include "feedctl/cli/ctl.h"
#include "feedctl/import/line_spool.h"

#define IMPORTER_OPTIONS                                                                \
    {                                                                                   \
        {"encoding", "NAME", "the file's encoding, for iconv; UTF-8 unless given"},     \
            {"skip-bad", NULL, "list bad lines and go on, rather than change nothing"}, \
    }

enum {
    IMPORTER_QUERY_TIMEOUT_MS = 60000,
    IMPORTER_SORT_MEMORY = 32 << 20,
};

struct importer {
    struct ctl *ctl;
    int64_t lines; /* good ones, which each kind of import counts */
    int64_t bad_lines;
    int64_t now_ms; /* whatever is written live from here on is newer */
};

/* Reading. ------------------------------------------------------------------------------------- */

struct importer_reader {
    bool (*line)(void *context, const struct line *line, struct error *error);
    bool (*end)(void *context, struct error *error);
    void *context;
};

/* Hands the command's file to `reader`. Fails too if it has bad lines and no others. */
bool importer_read(struct importer *importer, struct importer_reader reader, struct error *error);

/* Fails with `cause`, and adds that nothing has changed. */
bool importer_refuse(const struct error *cause, struct error *error);

/* With --skip-bad, lists the line and returns true. Otherwise makes it the error. */
bool importer_bad_line(struct importer *importer, int64_t line, const struct error *cause,
                       struct error *error);
void importer_note(int64_t line, const char *text);

/* Writing. ------------------------------------------------------------------------------------- */

/* Sets `now_ms`. */
bool importer_read_time(struct importer *importer, struct error *error);
void importer_show_progress(const char *what, const struct line_spool *lines);

/* From here on, a first SIGINT or SIGTERM only makes importer_check_signals() fail. */
void importer_catch_signals(void);
bool importer_check_signals(struct error *error);

/*
 * Starts a server's next statement, which is to end with call_done(call). Returns false if there
 * is none, or if it fails: only then does it fill `error` in.
 */
typedef bool importer_send_fn(void *context, int node, struct call *call, struct error *error);

/* Keeps every server busy with one statement at a time, until all are done or one fails. */
bool importer_keep_servers_busy(struct importer *importer, importer_send_fn *send, void *context,
                                struct error *error);

/* How the writing went. */
struct importer_outcome {
    struct error error;
    int64_t added;
    const struct numbers *readers; /* whose feeds can have changed; NULL for anyone's */
};

/* Makes every live process show what is stored. Fails if the writing did, and says what to do. */
bool importer_finish(struct importer *importer, const struct importer_outcome *outcome,
                     struct error *error);

struct importer_figure {
    const char *name; /* for --json */
    const char *label;
    int64_t value;
};

/* Prints the lines, these figures and the bad lines. */
void importer_report(const struct importer *importer, const struct importer_figure *figures,
                     size_t count);
