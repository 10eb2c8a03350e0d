/* What leaves a conversation: a user's own part of it, and the copy of a reported message. */
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "messages/records.h"
#include "messages/store_conversations.h"
#include "messages/store_users.h"

/* An export. Its cursor has the conversation, and before that the seq. ------------------------- */

struct exported {
    struct own_part part;
    struct export_batch *batch;
    int64_t conversation;
    done_fn *done;
    void *context;
};

static void add_conversation(struct exported *op)
{
    if (op->part.record == NULL)
        return;
    json_t *record = mem_check(json_loads(op->part.record, 0, NULL));
    if (op->part.data != NULL)
        json_object_set_new(record, "data", json_loads(op->part.data, 0, NULL));
    export_add_line(op->batch->out, record);
    free(op->part.record);
    op->part.record = NULL;
}

/* A pair's id is another in each installation, so its messages say whom they are to. */
static void add_message(struct message_sink *sink, const struct message *message)
{
    struct exported *op = CONTAINER_OF(sink, struct exported, part.sink);
    struct buf json = {0};
    message_render(message, MESSAGE_COPIED, &json);
    json_t *record = json_pack("{s:s}", "type", "message");
    json_object_update_new(record, mem_check(json_loads(json.data, 0, NULL)));
    if (op->part.partner != NULL)
        json_object_set_new(record, "to", json_string(op->part.partner));
    add_conversation(op);
    export_add_line(op->batch->out, record);
    buf_fini(&json);
}

static void end_export(void *context, const struct error *error)
{
    struct exported *op = context;
    add_conversation(op);
    op->batch->more = op->conversation != 0 && op->conversation != INT64_MAX;
    op->batch->cursor.number = op->conversation + (op->batch->more && op->part.reached == 0);
    op->batch->cursor.prefix[0] = op->part.reached;
    op->done(op->context, error);
    free(op->part.data);
    free(op->part.partner);
    free(op);
}

static void load_own_part(void *context, const struct error *error)
{
    struct exported *op = context;
    const struct export_batch *batch = op->batch;
    if (error != NULL || op->conversation == 0)
        end_export(op, error);
    else
        own_part_load(batch->store, op->conversation, batch->user.number, batch->cursor.prefix[0],
                      &op->part, end_export, op);
}

static void export_some(struct export_batch *batch, done_fn *done, void *context)
{
    struct exported *op = mem_new(sizeof *op);
    *op = (struct exported){
        .part.sink = {add_message}, .batch = batch, .done = done, .context = context};
    inbox_find(batch->store, batch->user.number, batch->cursor.number, &op->conversation,
               load_own_part, op);
}

const struct export_section message_exports[] = {{"conversations", export_some}, {0}};

/* A report. ------------------------------------------------------------------------------------ */

struct reported {
    struct message_list list;
    int64_t seq;
    struct evidence *evidence;
    done_fn *done;
    void *context;
};

static void copy_message(struct message_sink *sink, const struct message *message)
{
    struct reported *op = CONTAINER_OF(sink, struct reported, list.sink);
    if (message->seq != op->seq || message->author_name == NULL || message->subject != NULL)
        return;
    struct buf name = {0};
    struct buf copy = {0};
    buf_printf(&name, "{\"conversation\":\"%" PRId64 "\",\"seq\":%" PRId64 "}",
               message->conversation, message->seq);
    message_render(message, MESSAGE_COPIED, &copy);
    *op->evidence = (struct evidence){.author.number = message->author,
                                      .key = (int64_t)XXH3_64bits(name.data, name.size) | INT64_MIN,
                                      .name = name.data,
                                      .copy = copy.data};
    snprintf(op->evidence->author.name, sizeof op->evidence->author.name, "%s",
             message->author_name);
}

static void end_report(void *context, const struct error *error)
{
    struct reported *op = context;
    op->done(op->context, error == NULL && op->evidence->copy == NULL ? no_such_message() : error);
    free(op);
}

static void load_evidence(struct service *service, const struct user *reporter, const json_t *value,
                          struct evidence *evidence, done_fn *done, void *context)
{
    struct error error;
    int64_t conversation = 0;
    int64_t seq = 0;
    if (!field_read_id(value, "conversation", &conversation, &error) ||
        !field_read_seq(value, "seq", &seq, &error) || conversation == 0 || seq < 1) {
        done(context, ERROR(STATUS_INVALID, "message must have a conversation's id and a seq"));
        return;
    }
    struct reported *op = mem_new(sizeof *op);
    *op = (struct reported){{.sink = {copy_message}}, seq, evidence, done, context};
    messages_load(service->store, conversation, reporter->number, seq - 1, true, 1, &op->list,
                  end_report, op);
}

const struct reportable message_reportables[] = {{"message", load_evidence}, {0}};
