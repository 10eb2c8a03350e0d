#include "feedctl/import/importer.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "cache/timelines.h"
#include "feedctl/import/source.h"
#include "store/admin/import.h"

enum {
    PROGRESS_LINES = 1024,
    TURN_MS = 100,
    ANALYZE_FROM = 100000, /* rows; for fewer, autovacuum is soon enough */
};

static volatile sig_atomic_t signalled;

/* Reading. ------------------------------------------------------------------------------------- */

static bool read_lines(struct source *source, struct importer_reader reader, struct error *error)
{
    struct error failure = {0};
    for (struct line line; source_next(source, &line, &failure);) {
        if (!reader.line(reader.context, &line, error))
            return false;
        if (line.number % PROGRESS_LINES == 0)
            terminal_progress("reading: %jd lines", (intmax_t)line.number);
    }
    if (failure.status == STATUS_OK)
        return reader.end(reader.context, error);
    *error = failure;
    return false;
}

bool importer_read(struct importer *importer, struct importer_reader reader, struct error *error)
{
    const struct command_line *command = &importer->ctl->line;
    struct source *source =
        source_open(command->operands[0], command_line_option(command, "encoding"), error);
    if (source == NULL)
        return false;
    struct error cause;
    bool read = read_lines(source, reader, &cause);
    source_close(source);
    if (!read)
        return importer_refuse(&cause, error);
    if (importer->lines == 0 && importer->bad_lines > 0)
        return importer_refuse(ERROR(STATUS_INVALID, "every line is bad"), error);
    if (importer->lines == 0)
        terminal_line(stderr, "the file has nothing to import; did its export fail?");
    return true;
}

bool importer_refuse(const struct error *cause, struct error *error)
{
    return error_set(error, cause->status, "%s. Nothing was imported", cause->detail);
}

bool importer_bad_line(struct importer *importer, int64_t line, const struct error *cause,
                       struct error *error)
{
    if (command_line_option(&importer->ctl->line, "skip-bad") == NULL)
        return error_set(error, cause->status, "line %jd: %s", (intmax_t)line, cause->detail);
    importer->bad_lines++;
    terminal_line(stderr, "line %jd: skipped: %s", (intmax_t)line, cause->detail);
    return true;
}

void importer_note(int64_t line, const char *text)
{
    terminal_line(stderr, "line %jd: %s", (intmax_t)line, text);
}

/* Writing. ------------------------------------------------------------------------------------- */

bool importer_read_time(struct importer *importer, struct error *error)
{
    bool read = import_read_time(importer->ctl->ops.store, &importer->now_ms, error);
    importer->now_ms -= read;
    return read;
}

void importer_show_progress(const char *what, const struct line_spool *lines)
{
    terminal_progress("writing %jd %s: %jd%%", (intmax_t)lines->count, what,
                      (intmax_t)(100 * lines->taken / lines->count));
}

static void on_signal(int number)
{
    signalled = number;
}

void importer_catch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool importer_check_signals(struct error *error)
{
    return !signalled || error_set(error, STATUS_UNAVAILABLE, "interrupted");
}

struct server {
    struct call call;
    bool finished;
};

bool importer_keep_servers_busy(struct importer *importer, importer_send_fn *send, void *context,
                                struct error *error)
{
    const struct cluster *cluster = &importer->ctl->ops.cluster;
    struct server *servers = mem_new_array((size_t)cluster->node_count, sizeof *servers);
    CLUSTER_FOREACH_NODE (node, cluster)
        servers[node].call.done = true;

    struct error failure = {0};
    for (int busy = cluster_server_count(cluster); busy > 0;) {
        CLUSTER_FOREACH_NODE (node, cluster) {
            struct server *server = &servers[node];
            if (server->finished || !server->call.done)
                continue;
            error_keep_first(&failure, error_if_any(&server->call.error));
            server->call.done = false;
            server->finished =
                failure.status != STATUS_OK || !send(context, node, &server->call, &failure);
            busy -= server->finished;
        }
        if (busy > 0)
            lio_loop_turn(importer->ctl->ops.loop, TURN_MS);
    }
    free(servers);
    if (failure.status != STATUS_OK)
        *error = failure;
    return failure.status == STATUS_OK;
}

static bool delete_timelines(struct ctl *ctl, const struct numbers *readers)
{
    struct calls calls;
    calls_init(&calls);
    for (size_t i = 0; i < readers->count; i++)
        timelines_drop(ops_timelines(&ctl->ops), readers->items[i], join_done,
                       join_add(&calls.join));
    return calls_wait(ctl->ops.loop, &calls, &(struct error){0});
}

static bool refresh_feeds(struct ctl *ctl, const struct numbers *readers, struct error *error)
{
    bool deleted = readers != NULL && delete_timelines(ctl, readers);
    return (deleted || import_invalidate_timelines(ctl->ops.store, error)) &&
           wait_for_catch_up(&ctl->ops, error);
}

static bool analyze(struct ctl *ctl, struct error *error)
{
    struct calls calls;
    calls_init(&calls);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        import_analyze(ctl->ops.store, node, join_done, join_add(&calls.join));
    return calls_wait(ctl->ops.loop, &calls, error);
}

bool importer_finish(struct importer *importer, const struct importer_outcome *outcome,
                     struct error *error)
{
    terminal_progress("refreshing feeds");
    struct error failure = outcome->error;
    struct error later;
    if (failure.status == STATUS_OK && outcome->added >= ANALYZE_FROM)
        analyze(importer->ctl, &failure);
    if (!refresh_feeds(importer->ctl, outcome->readers, &later))
        error_keep_first(&failure, &later);
    if (failure.status != STATUS_OK)
        return error_set(error, failure.status,
                         "%.300s. The import is not complete: running it again doubles nothing",
                         failure.detail);
    return true;
}

static void add_figure(json_t *json, struct importer_figure figure)
{
    if (json != NULL)
        json_object_set_new(json, figure.name, json_integer(figure.value));
    else
        terminal_line(stdout, "%10jd  %s", (intmax_t)figure.value, figure.label);
}

void importer_report(const struct importer *importer, const struct importer_figure *figures,
                     size_t count)
{
    json_t *json = importer->ctl->line.json ? mem_check(json_object()) : NULL;
    add_figure(json, (struct importer_figure){"lines", "lines", importer->lines});
    for (size_t i = 0; i < count; i++)
        add_figure(json, figures[i]);
    add_figure(json,
               (struct importer_figure){"bad_lines", "bad lines skipped", importer->bad_lines});
    if (json != NULL)
        terminal_json(json);
}
