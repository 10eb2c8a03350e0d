/*
 * GET /conversations/changes: all that has happened since a settled point. The walk goes through
 * the changed conversations by their ids, and through each by version.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "messages/handlers.h"
#include "messages/show_message.h"
#include "messages/store_conversations.h"

enum {
    CONVERSATIONS_IN_A_PAGE = 50
};

/* What the cursor has. */
struct place {
    int64_t since;
    int64_t newer;
    int64_t conversation; /* the first that is not finished; 0 at the end */
    int64_t version;      /* that has been reached in it, or 0 */
};

static step_fn list, load, keep;
static step_fn *const steps[] = {list, load, keep, NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    int64_t reader;
    size_t room;
    struct place place;
    struct numbers changed;
    size_t at;
    struct conversation_changes changes;
    struct buf messages; /* each of these three has a comma before each item */
    struct buf receipts;
    struct buf described;
};

static void list(void *context)
{
    struct operation *op = context;
    inbox_list_changed(op->service->store, op->reader, op->place.since, op->place.conversation,
                       CONVERSATIONS_IN_A_PAGE + 1, &op->changed, AWAIT(&op->steps));
}

static void take(struct message_sink *sink, const struct message *message)
{
    struct operation *op = CONTAINER_OF(sink, struct operation, changes.sink);
    buf_add_string(&op->messages, ",");
    show_message(op->service->process, message, op->reader, &op->messages);
    op->room--;
}

static void load(void *context)
{
    struct operation *op = context;
    struct place *place = &op->place;
    int64_t next = 2 * op->at < op->changed.count ? op->changed.items[2 * op->at] : 0;
    if (next != place->conversation)
        *place = (struct place){place->since, place->newer, next, 0};
    op->changes.sink.take = take;
    if (next == 0 || op->room == 0 || op->at == CONVERSATIONS_IN_A_PAGE)
        steps_finish(&op->steps);
    else
        conversation_changes_load(op->service->store, next, op->reader,
                                  (struct reading_place){place->since, place->version}, op->room,
                                  &op->changes, AWAIT(&op->steps));
}

static void keep(void *context)
{
    struct operation *op = context;
    char *receipts = op->changes.receipts;
    for (char *rest = receipts; rest != NULL;)
        buf_printf(&op->receipts, ",%s", strsep(&rest, "\n"));
    free(receipts);
    if (op->changes.is_described)
        buf_printf(&op->described, ",\"%" PRId64 "\"", op->place.conversation);
    op->place.version = op->changes.reached.begun;
    if (op->changes.is_whole) {
        op->at++;
        steps_jump(&op->steps, load);
    }
}

static void add_list(struct buf *out, const char *name, struct buf *items)
{
    buf_printf(out, "\"%s\":[%s],", name, items->size > 0 ? items->data + 1 : "");
    buf_fini(items);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    const struct place *place = &op->place;
    int64_t numbers[] = {place->since, place->newer, place->conversation, place->version};
    struct buf body = {0};
    buf_add_string(&body, "{");
    add_list(&body, "conversations", &op->described);
    add_list(&body, "receipts", &op->receipts);
    add_list(&body, "messages", &op->messages);
    buf_printf(&body, "\"newer\":\"%s\",\"next\":%s",
               walk_to_newer(&(struct walk){.newer = place->newer}).text,
               place->conversation != 0 ? "\"" : "null}");
    if (place->conversation != 0) {
        thread_position_to_next(&(struct numbers){numbers, .count = ARRAY_SIZE(numbers)}, &body);
        buf_add_string(&body, "\"}");
    }
    numbers_fini(&op->changed);
    if (error != NULL)
        buf_fini(&body);
    exchange_send_result(op->exchange, 200, &body, error);
}

static bool read_place(const struct request *request, struct place *place, struct error *error)
{
    const char *cursor = target_value(&request->target, "cursor");
    struct walk walk;
    if (cursor == NULL || target_value(&request->target, "since") != NULL) {
        if (!request_walk(request, &walk, error))
            return false;
        int64_t settled = view_read(request->service->process->view).settled;
        *place = (struct place){walk.window.after, MAX(settled, walk.window.after), 0, 0};
        return true;
    }
    struct numbers numbers = {0};
    bool valid = thread_position_from_next(&numbers, cursor) && numbers.count == 4;
    if (valid)
        *place =
            (struct place){numbers.items[0], numbers.items[1], numbers.items[2], numbers.items[3]};
    numbers_fini(&numbers);
    return valid ||
           error_set(error, STATUS_INVALID, "cursor is not the \"next\" of a page of this kind");
}

bool get_changes(struct request *request, struct error *error)
{
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    op->exchange = request->exchange;
    op->service = request->service;
    op->reader = request->actor.user.number;
    if (!request_limit(request, &op->room, error) || !read_place(request, &op->place, error))
        return false;
    steps_run(&op->steps, steps, end, op);
    return true;
}
