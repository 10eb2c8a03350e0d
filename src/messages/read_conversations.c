/*
 * The inbox, and single conversations. An inbox gives only the order. All that is shown, the counts
 * too, is read from the conversations themselves, and so cannot differ from what they hold.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "messages/deliver.h"
#include "messages/handlers.h"
#include "messages/show_message.h"
#include "messages/store_conversations.h"
#include "service/read/people.h"

static step_fn find_own, deliver_own, list, load, load_profiles, render_page, render_one;
static step_fn *const page_steps[] = {find_own,      deliver_own, list, load,
                                      load_profiles, render_page, NULL};
static step_fn *const one_steps[] = {load, load_profiles, render_one, NULL};

struct shown {
    struct conversation conversation;
    struct operation *op;
    struct buf last_message;
};

struct operation {
    struct steps steps;
    struct service *service;
    int64_t reader;
    bool is_page;
    bool with_profiles;
    struct list_position before;
    size_t limit;
    struct walk walk;
    struct numbers undelivered;
    struct error ignored;
    struct numbers entries; /* as inbox_list_latest() gives them */
    struct shown *shown;
    size_t count;
    struct buf profiles;
    struct buf *out;
    done_fn *done;
    void *context;
};

/* A message is answered before any inbox has it, but its author must find it at the top of theirs.
 */
static void find_own(void *context)
{
    struct operation *op = context;
    op->walk.newer = view_read(op->service->process->view).settled;
    steps_tolerate(&op->steps, &op->ignored); /* a server that is down may have none of theirs */
    conversations_list_undelivered(op->service->store, op->reader, op->walk.newer, &op->undelivered,
                                   AWAIT(&op->steps));
}

static void deliver_own(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->undelivered.count; i++)
        deliver_to_member(op->service->store, op->undelivered.items[i], op->reader,
                          AWAIT(&op->steps));
}

static void list(void *context)
{
    struct operation *op = context;
    inbox_list_latest(op->service->store, op->reader, op->before, op->limit + 1, &op->entries,
                      AWAIT(&op->steps));
}

static void take_last(struct message_sink *sink, const struct message *message)
{
    struct shown *shown = CONTAINER_OF(sink, struct shown, conversation.last);
    show_message(shown->op->service->process, message, shown->op->reader, &shown->last_message);
}

static void load(void *context)
{
    struct operation *op = context;
    op->count = op->is_page ? MIN(op->entries.count / 3, op->limit) : 1;
    op->shown = mem_new_array(op->count + 1, sizeof *op->shown);
    for (size_t i = 0; i < op->count; i++) {
        op->shown[i] = (struct shown){.conversation.last = {take_last}, .op = op};
        conversation_load(op->service->store, op->entries.items[3 * i], op->reader, !op->is_page,
                          &op->shown[i].conversation, AWAIT(&op->steps));
    }
}

/* A page names a few of each, or it could need 25,600 profiles. */
static void load_profiles(void *context)
{
    struct operation *op = context;
    struct numbers users = {0};
    for (const struct shown *each = op->shown; each < op->shown + op->count; each++)
        for (size_t i = 0; i < MIN(each->conversation.members.count, op->is_page ? 4 : MEMBERS_MAX);
             i++)
            numbers_add(&users, each->conversation.members.items[i]);
    if (op->with_profiles)
        read_profiles(op->service, &(struct viewer){op->reader == 0, .user = op->reader}, &users,
                      &op->profiles, AWAIT(&op->steps));
    numbers_fini(&users);
}

/* Without its closing brace. */
static void open_conversation(const struct operation *op, const struct shown *shown)
{
    const struct conversation *conversation = &shown->conversation;
    int64_t unread = 0;
    for (size_t i = 0; i < conversation->unread.count; i += 2)
        if (!is_silenced(op->service->process, conversation->unread.items[i], op->reader))
            unread += conversation->unread.items[i + 1];
    buf_add(op->out, conversation->fields, strlen(conversation->fields) - 1);
    buf_printf(op->out, ",\"data\":%s,\"last_message\":%s,\"unread\":%" PRId64,
               conversation->data != NULL ? conversation->data : "{}",
               shown->last_message.size > 0 ? shown->last_message.data : "null", unread);
}

static void close_answer(const struct operation *op)
{
    buf_printf(op->out, "%s}", op->profiles.size > 0 ? op->profiles.data : "");
}

static void render_page(void *context)
{
    struct operation *op = context;
    const char *separator = "";
    buf_add_string(op->out, "{\"conversations\":[");
    for (const struct shown *each = op->shown; each < op->shown + op->count; each++) {
        if (each->conversation.fields == NULL)
            continue;
        buf_add_string(op->out, separator);
        open_conversation(op, each);
        buf_add_string(op->out, "}");
        separator = ",";
    }
    buf_printf(op->out, "],\"newer\":\"%s\",\"next\":", walk_to_newer(&op->walk).text);
    if (op->entries.count / 3 > op->limit) {
        const int64_t *last = &op->entries.items[3 * (op->limit - 1)];
        buf_printf(op->out, "\"%s\"",
                   list_position_to_next(&(struct list_position){last[1], last[0]}).text);
    } else {
        buf_add_string(op->out, "null");
    }
    close_answer(op);
}

static void render_one(void *context)
{
    struct operation *op = context;
    if (steps_fail(&op->steps,
                   op->shown->conversation.fields == NULL ? no_such_conversation() : NULL))
        return;
    open_conversation(op, op->shown);
    close_answer(op);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->count; i++) {
        conversation_fini(&op->shown[i].conversation);
        buf_fini(&op->shown[i].last_message);
    }
    free(op->shown);
    numbers_fini(&op->undelivered);
    numbers_fini(&op->entries);
    buf_fini(&op->profiles);
    op->done(op->context, error);
    free(op);
}

void read_conversation(struct service *service, int64_t id, int64_t reader, bool with_profiles,
                       struct buf *out, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.service = service,
                             .reader = reader,
                             .with_profiles = with_profiles,
                             .out = out,
                             .done = done,
                             .context = context};
    numbers_add(&op->entries, id);
    steps_run(&op->steps, one_steps, end, op);
}

bool get_conversation(struct request *request, struct error *error)
{
    int64_t id;
    bool with_profiles;
    if (!request_conversation(request, &id, error) ||
        !request_with_profiles(request, &with_profiles, error))
        return false;
    read_conversation(request->service, id, request->actor.user.number, with_profiles,
                      exchange_new_body(request->exchange), exchange_send_body, request->exchange);
    return true;
}

bool get_conversations(struct request *request, struct error *error)
{
    struct operation op = {.service = request->service,
                           .reader = request->actor.user.number,
                           .is_page = true,
                           .done = exchange_send_body,
                           .context = request->exchange};
    if (!request_limit(request, &op.limit, error) ||
        !request_position(request, &op.before, error) ||
        !request_with_profiles(request, &op.with_profiles, error))
        return false;
    op.out = exchange_new_body(request->exchange);
    struct operation *kept = mem_copy(&op, sizeof op);
    steps_run(&kept->steps, page_steps, end, kept);
    return true;
}
