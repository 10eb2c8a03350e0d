/*
 * A part that uses what read markers do not: a migration, an outbox job, stream events, a section
 * of the export and a switch. Users leave notes for each other. It is off unless TEST_NOTES is set.
 */
#include "notes.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/part.h"
#include "http/route.h"
#include "notes.sql.h"
#include "service/read/export.h"
#include "service/stream/event_source.h"
#include "service/write/finish_write.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store/schema/schema.h"

static void write_note(struct store *store, const struct statement *statement, int64_t user,
                       int64_t number, const char *text, void *result, done_fn *done, void *context)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    lio_pg_add_int(&params, number);
    lio_pg_add_text(&params, text);
    routed_call(store, user, statement, &params, result, done, context);
}

static void read_note_after(struct store *store, const struct statement *statement, int64_t user,
                            int64_t id, void *result, done_fn *done, void *context)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    lio_pg_add_int(&params, id);
    routed_call(store, user, statement, &params, result, done, context);
}

/* PUT /notes/{user}?text=, and its job. -------------------------------------------------------- */

struct sending {
    struct service *service;
    struct write_finish finish;
};

static void end_sending(void *exchange, const struct error *error)
{
    struct sending *sending = exchange_state(exchange);
    content_fini(&sending->finish.work.entry.content);
    exchange_send_nothing(exchange, error);
}

static void on_committed(void *exchange, const struct error *error)
{
    struct sending *sending = exchange_state(exchange);
    crash_point("note.committed");
    if (error != NULL)
        end_sending(exchange, error);
    else
        finish_write(sending->service, &sending->finish, end_sending, exchange);
}

static bool put_note(struct request *request, struct error *error)
{
    static const struct statement commit = {SQL_COMMIT_NOTE, STORE_WRITE, rows_read_number};
    struct user recipient;
    if (!request_path_user(request, &recipient, error))
        return false;
    struct sending *sending = exchange_new_state(request->exchange, sizeof *sending);
    struct outbox_entry *entry = &sending->finish.work.entry;
    sending->service = request->service;
    entry->kind = OUTBOX_NOTE;
    entry->subject = recipient.number;
    entry->content.text = mem_copy_string(target_value(&request->target, "text"));
    write_note(request->service->store, &commit, request->actor.user.number, entry->subject,
               entry->content.text, &entry->id, on_committed, request->exchange);
    return true;
}

static void deliver(struct service *service, struct outbox_work *work, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_DELIVER_NOTE, STORE_WRITE, NULL};
    const struct outbox_entry *entry = &work->entry;
    write_note(service->store, &statement, entry->subject, entry->id, entry->content.text, NULL,
               done, context);
}

/* GET /feed/stream?also=notes sends every note, oldest first. ---------------------------------- */

struct note_stream {
    struct store *store;
    struct stream_request request;
    int64_t last_sent;
    bool may_have_more;
};

static void *open_notes(struct service *service, const struct stream_request *request,
                        const struct stream_time *time)
{
    (void)time;
    struct note_stream stream = {service->store, *request, .may_have_more = true};
    return mem_copy(&stream, sizeof stream);
}

static void notice(void *state, const struct change_summary *changes)
{
    struct note_stream *stream = state;
    stream->may_have_more |=
        changes == NULL || change_summary_has(changes, CHANGE_NOTE, stream->request.user.number);
}

static bool has_work(const void *state)
{
    return ((const struct note_stream *)state)->may_have_more;
}

static void send_note(struct lio_pg_row *row, void *state)
{
    struct note_stream *stream = state;
    stream->last_sent = lio_pg_next_int(row);
    stream->may_have_more = true;
    json_t *note = json_pack("{s:s}", "text", lio_pg_next_text(row));
    char *data = json_dumps(note, JSON_COMPACT);
    stream->request.on_event(stream->request.context,
                             &(struct stream_event){.name = "note", .data = data});
    free(data);
    json_decref(note);
}

static void work(void *state, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_NEXT_NOTE, STORE_LOOKUP, send_note};
    struct note_stream *stream = state;
    stream->may_have_more = false;
    read_note_after(stream->store, &statement, stream->request.user.number, stream->last_sent,
                    stream, done, context);
}

/* The export. ---------------------------------------------------------------------------------- */

static void export_note(struct lio_pg_row *row, void *result)
{
    struct export_batch *batch = result;
    batch->cursor.number = lio_pg_next_int(row);
    batch->more = true;
    export_add_line(batch->out,
                    json_pack("{s:s, s:s}", "type", "note", "text", lio_pg_next_text(row)));
}

static void export_notes(struct export_batch *batch, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_NEXT_NOTE, STORE_LOOKUP, export_note};
    read_note_after(batch->store, &statement, batch->user.number, batch->cursor.number, batch, done,
                    context);
}

/* The part. ------------------------------------------------------------------------------------ */

static bool is_on(const struct settings *settings)
{
    (void)settings;
    return getenv("TEST_NOTES") != NULL;
}

static const struct route routes[] = {
    {"PUT", "notes/{}", PORT_API, USER, SCOPE_POST, "user text", .handle = put_note},
    {0},
};
static const struct migration migrations[] = {{1000, "add notes", SQL_NOTES_MIGRATION, NULL}, {0}};
static const struct sharded_table tables[] = {{"notes", .erased_by = "recipient"}, {0}};
static const struct schema schema = {migrations, tables, SQL_NOTES_ROUTINES, NULL};
static const struct outbox_job jobs[] = {{"note", OUTBOX_NOTE, deliver}, {0}};
static const struct event_source source = {"notes",  true, open_notes,   notice,
                                           has_work, work, .close = free};
static const struct event_source *const events[] = {&source, NULL};
static const struct export_section exports[] = {{"notes", export_notes}, {0}};

const struct part notes_part = {
    .name = "notes",
    .is_on = is_on,
    .routes = routes,
    .schema = &schema,
    .jobs = jobs,
    .events = events,
    .exports = exports,
};
