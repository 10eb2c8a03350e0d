#include "service/read/export_entries.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "base/timestamp.h"
#include "feed/id.h"
#include "store/data/entries.h"
#include "store/data/users.h"

static step_fn list_rows, load_users, write_lines;
static step_fn *const steps[] = {list_rows, load_users, write_lines, NULL};

struct operation {
    struct steps steps;
    struct export_batch *batch;
    struct entry_rows rows;
    struct profile users[PAGE_LIMIT_MAX];
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

void export_entries(struct export_batch *batch, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->batch = batch;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void list_rows(void *context)
{
    struct operation *op = context;
    const struct export_cursor *cursor = &op->batch->cursor;
    struct entry after = {(enum collection)cursor->prefix[0], cursor->prefix[1],
                          .target = cursor->number};
    entries_export(op->batch->store, op->batch->user.number, &after, &op->rows, AWAIT(&op->steps));
}

static void load_users(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->rows.count; i++)
        if (op->rows.since[i] > 0 && collection_has_users(op->rows.items[i].collection))
            users_load_profile(op->batch->store, op->rows.items[i].target, &op->users[i],
                               AWAIT(&op->steps));
}

static json_t *record_of(const struct entry *entry, const char *owner, const char *user,
                         int64_t since)
{
    const struct collection_rules *rules = collection_rules(entry->collection);
    json_t *record = json_pack("{s:s, s:s}", "type", rules->record, "user", owner);
    if (rules->name_field != NULL)
        json_object_set_new(record, rules->name_field, json_string(entry->name));
    if (collection_has_users(entry->collection))
        json_object_set_new(record, "target", json_string(user));
    if (collection_has_posts(entry->collection))
        json_object_set_new(record, "post", json_sprintf("%" PRId64, entry->target));
    if (entry->collection == COLLECTION_VOTES)
        json_object_set_new(record, "option", json_integer(entry->tag));
    if (entry->until_ms != 0)
        json_object_set_new(record, "until", json_string(timestamp_format(entry->until_ms).text));
    json_object_set_new(record, "created_at",
                        json_string(timestamp_format(id_time_ms(since)).text));
    return record;
}

static void write_lines(void *context)
{
    struct operation *op = context;
    struct export_batch *batch = op->batch;
    for (size_t i = 0; i < op->rows.count; i++) {
        const struct entry *entry = &op->rows.items[i];
        const char *user = op->users[i].name;
        if (op->rows.since[i] > 0 && (user[0] != '\0' || !collection_has_users(entry->collection)))
            export_add_line(batch->out,
                            record_of(entry, batch->user.name, user, op->rows.since[i]));
        batch->cursor =
            (struct export_cursor){{entry->collection, entry->tag}, .number = entry->target};
    }
    batch->more = op->rows.count == PAGE_LIMIT_MAX;
}
