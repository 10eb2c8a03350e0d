/* A conversation's messages in their order, and single ones. */
#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "messages/handlers.h"
#include "messages/show_message.h"
#include "messages/store_conversations.h"

struct operation {
    struct message_list list;
    struct process *process;
    int64_t reader;
    int64_t only; /* the seq of a single message, or 0 */
    bool is_forward;
    size_t room;
    bool has_more;
    int64_t last;
    struct buf *out;
    done_fn *done;
    void *context;
};

static void take(struct message_sink *sink, const struct message *message)
{
    struct operation *op = CONTAINER_OF(sink, struct operation, list.sink);
    op->has_more = op->room == 0;
    if (op->has_more || (op->only != 0 && message->seq != op->only))
        return;
    buf_add_string(op->out, op->last != 0 ? "," : "");
    show_message(op->process, message, op->reader, op->out);
    op->last = message->seq;
    op->room--;
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    struct list_position next = {op->last, op->is_forward};
    if (op->only == 0 && op->has_more)
        buf_printf(op->out, "],\"next\":\"%s\"}", list_position_to_next(&next).text);
    else if (op->only == 0)
        buf_add_string(op->out, "],\"next\":null}");
    op->done(op->context, error != NULL                    ? error
                          : !op->list.is_allowed           ? no_such_conversation()
                          : op->only != 0 && op->last == 0 ? no_such_message()
                                                           : NULL);
    free(op);
}

static void start(struct service *service, int64_t conversation, int64_t seq, struct operation op)
{
    op.list.sink.take = take;
    op.process = service->process;
    struct operation *kept = mem_copy(&op, sizeof op);
    messages_load(service->store, conversation, op.reader, seq, op.is_forward,
                  op.room + (op.only == 0), &kept->list, end, kept);
}

void read_message(struct service *service, int64_t conversation, int64_t seq, int64_t reader,
                  struct buf *out, done_fn *done, void *context)
{
    start(service, conversation, seq - 1,
          (struct operation){.reader = reader,
                             .only = seq,
                             .is_forward = true,
                             .room = 1,
                             .out = out,
                             .done = done,
                             .context = context});
}

/* The position has the seq to go on from, and in place of a user whether that is forward. */
static bool read_position(const struct request *request, struct list_position *position,
                          struct error *error)
{
    const char *after = target_value(&request->target, "after");
    bool has_cursor = target_value(&request->target, "cursor") != NULL;
    if (after != NULL && has_cursor)
        return error_set(error, STATUS_INVALID,
                         "cursor and after cannot be combined; pass cursor alone");
    *position = (struct list_position){ID_MAX, after != NULL};
    if (after != NULL)
        return id_parse(after, strlen(after), &position->since) ||
               error_set(error, STATUS_INVALID, "after must be the seq of a message, or 0");
    return !has_cursor ||
           (request_position(request, position, error) &&
            ((position->since > 0 && (uint64_t)position->user <= 1) ||
             error_set(error, STATUS_INVALID, "cursor is not the \"next\" of such a list")));
}

bool get_messages(struct request *request, struct error *error)
{
    int64_t conversation;
    struct list_position position;
    struct operation op = {.reader = request->actor.user.number,
                           .done = exchange_send_body,
                           .context = request->exchange};
    if (!request_conversation(request, &conversation, error) ||
        !request_limit(request, &op.room, error) || !read_position(request, &position, error))
        return false;
    op.is_forward = position.user != 0;
    op.out = exchange_new_body(request->exchange);
    buf_add_string(op.out, "{\"messages\":[");
    start(request->service, conversation, position.since, op);
    return true;
}
