#include "notifications/records.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "notifications/store_groups.h"
#include "notifications/store_inbox.h"
#include "notifications/store_queue.h"
#include "store/data/users.h"

/* The user's choices, as a field of their record. ---------------------------------------------- */

static const char field[] = "notifications";

struct load {
    struct stored_inbox stored;
    json_t *record;
    done_fn *done;
    void *context;
};

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    const struct numbers *muted = &load->stored.inbox.muted_threads;
    json_t *threads = muted->count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < muted->count; i++)
        json_array_append_new(threads, json_sprintf("%" PRId64, muted->items[i]));
    if (threads != NULL || load->stored.choices != NULL)
        json_object_set_new(
            load->record, field,
            json_pack("{s:O*, s:o*}", "settings", load->stored.choices, "muted_threads", threads));
    load->done(load->context, error);
    stored_inbox_fini(&load->stored);
    free(load);
}

static void load(struct store *store, int64_t user, json_t *record, done_fn *done, void *context)
{
    struct load *load = mem_new(sizeof *load);
    *load = (struct load){.record = record, .done = done, .context = context};
    inbox_load(store, user, &load->stored, on_loaded, load);
}

/* Spells them as an array of SQL. */
static bool read_threads(const json_t *threads, struct buf *out, struct error *error)
{
    bool valid = threads == NULL ||
                 (json_is_array(threads) && json_array_size(threads) <= MUTED_THREADS_MAX);
    buf_add_string(out, "{");
    for (size_t i = 0; valid && i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);
        int64_t id = 0;
        valid = json_is_string(thread) &&
                id_parse(json_string_value(thread), json_string_length(thread), &id);
        buf_printf(out, "%s%" PRId64, i > 0 ? "," : "", id);
    }
    buf_add_string(out, "}");
    return valid || error_set(error, STATUS_INVALID,
                              "muted_threads must be a list of up to %d post ids, as strings",
                              MUTED_THREADS_MAX);
}

static bool check(const json_t *record, struct error *error)
{
    static const char *const fields[] = {"settings", "muted_threads", NULL};
    json_t *given = field_get(record, field);
    const json_t *choices = field_get(given, "settings");
    struct buf threads = {0};
    bool valid = fields_check(given, fields, error) &&
                 (choices == NULL || choices_check(choices, error)) &&
                 read_threads(field_get(given, "muted_threads"), &threads, error);
    buf_fini(&threads);
    return valid || error_prefix(error, "%s: ", field);
}

static void save(struct store *store, int64_t user, const json_t *record, done_fn *done,
                 void *context)
{
    const json_t *given = field_get(record, field);
    struct buf choices = {0};
    struct buf threads = {0};
    struct join *join = join_new(done, context);
    read_threads(field_get(given, "muted_threads"), &threads, &(struct error){0});
    inbox_commit(store, user, (struct inbox_change){INBOX_MUTE, .text = threads.data}, NULL,
                 join_done, join_add(join));
    if (field_get(given, "settings") != NULL) {
        value_render(field_get(given, "settings"), &choices);
        inbox_commit(store, user, (struct inbox_change){INBOX_IMPORT_CHOICES, .text = choices.data},
                     NULL, join_done, join_add(join));
    }
    buf_fini(&choices);
    buf_fini(&threads);
}

const struct user_field notification_user_fields[] = {
    {field, load, check, save},
    {0},
};

/* What the app has sent them. ------------------------------------------------------------------ */

struct exported {
    struct export_batch *batch;
    struct app_row row;
    struct profile actor;
    done_fn *done;
    void *context;
};

static void add_line(void *context, const struct error *error)
{
    struct exported *op = context;
    const struct app_row *row = &op->row;
    op->batch->more = row->id != 0;
    op->batch->cursor.number = row->id + 1;
    if (error == NULL && row->id != 0)
        export_add_line(op->batch->out,
                        json_pack("{s:s, s:s, s:s, s:s*, s:s*, s:o*, s:s}", "type", "notification",
                                  "user", op->batch->user.name, "kind", row->type_name, "actor",
                                  op->actor.name[0] != '\0' ? op->actor.name : NULL, "key",
                                  row->key, "data",
                                  row->data != NULL ? json_loads(row->data, 0, NULL) : NULL,
                                  "created_at", timestamp_format(id_time_ms(row->id)).text));
    op->done(op->context, error);
    app_row_fini(&op->row);
    free(op);
}

static void load_actor(void *context, const struct error *error)
{
    struct exported *op = context;
    if (error != NULL || op->row.actor == 0)
        add_line(op, error);
    else
        users_load_profile(op->batch->store, op->row.actor, &op->actor, add_line, op);
}

static void export_next_row(struct export_batch *batch, done_fn *done, void *context)
{
    struct exported *op = mem_new(sizeof *op);
    *op = (struct exported){batch, .done = done, .context = context};
    app_row_load(batch->store, batch->user.number, batch->cursor.number, &op->row, load_actor, op);
}

const struct export_section notification_exports[] = {
    {"notifications", export_next_row},
    {0},
};

/* What the app has sent others about them. ----------------------------------------------------- */

static void forget_actor(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                         void *context)
{
    notifications_forget_actor(service->store, user, unfinished, done, context);
}

const struct erasure_task notification_erasures[] = {
    {"the app's notifications", forget_actor},
    {0},
};
