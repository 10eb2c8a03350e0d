/* Presence, typing, and the settings that say who may know and who may write. */
#include "base/join.h"
#include "messages/handlers.h"
#include "messages/presence.h"
#include "messages/signals.h"
#include "messages/store_conversations.h"

/* Settings. ------------------------------------------------------------------------------------ */

static void send_stance(void *exchange, const struct error *error)
{
    const struct stance *stance = exchange_state(exchange);
    exchange_send_json_result(
        exchange, 200, error == NULL ? message_settings_to_json(&stance->settings) : NULL, error);
}

bool get_settings(struct request *request, struct error *error)
{
    (void)error;
    stance_load(request->service->store, request->actor.user.number, 0,
                exchange_new_state(request->exchange, sizeof(struct stance)), send_stance,
                request->exchange);
    return true;
}

static void send_changed(void *exchange, const struct error *error)
{
    const struct settings_change *change = exchange_state(exchange);
    struct error refusal;
    error = error != NULL ? error : outcome_refusal(change->outcome, &change->user, &refusal);
    exchange_send_json_result(
        exchange, 200, error == NULL ? message_settings_to_json(&change->settings) : NULL, error);
}

bool patch_settings(struct request *request, struct error *error)
{
    static const char *const fields[] = {"from", "presence", NULL};
    struct settings_change *change = exchange_new_state(request->exchange, sizeof *change);
    change->user = request->actor.user;
    json_t *object = request_object(request, fields, error);
    bool valid = object != NULL && message_settings_read(&change->settings, object, error);
    json_decref(object);
    if (valid)
        settings_commit(request->service->store, change, send_changed, request->exchange);
    return valid;
}

/* Presence. ------------------------------------------------------------------------------------ */

struct presences {
    size_t count;
    struct presence all[PAGE_LIMIT_MAX];
};

static void send_presences(void *exchange, const struct error *error)
{
    const struct presences *presences = exchange_state(exchange);
    struct buf body = {0};
    const char *separator = "";
    buf_add_string(&body, "{\"presence\":[");
    for (size_t i = 0; i < presences->count; i++) {
        if (!presences->all[i].is_known)
            continue;
        buf_add_string(&body, separator);
        presence_render(exchange_service(exchange), &presences->all[i], &body);
        separator = ",";
    }
    buf_add_string(&body, "]}");
    if (error != NULL)
        buf_fini(&body);
    exchange_send_result(exchange, 200, &body, error);
}

bool get_presence(struct request *request, struct error *error)
{
    struct presences *presences = exchange_new_state(request->exchange, sizeof *presences);
    struct user users[PAGE_LIMIT_MAX];
    if (!request_users(request, "id", users, &presences->count, error))
        return false;
    struct join *join = join_new(send_presences, request->exchange);
    for (size_t i = 0; i < presences->count; i++) {
        presences->all[i].user = users[i].number;
        presence_load(request->service, request->actor.user.number, &presences->all[i], join_done,
                      join_add(join));
    }
    return true;
}

/* Typing. -------------------------------------------------------------------------------------- */

static step_fn load_members, load_blocks, signal_members;
static step_fn *const steps[] = {load_members, load_blocks, signal_members, NULL};

struct typing {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    int64_t user;
    struct signal signal;
    struct roster roster;
    struct numbers blocked;
};

static void load_members(void *context)
{
    struct typing *op = context;
    roster_load(op->service->store, op->signal.subject, 0, &op->roster, AWAIT(&op->steps));
}

static void load_blocks(void *context)
{
    struct typing *op = context;
    numbers_sort(&op->roster.members);
    if (numbers_contain(&op->roster.members, op->user))
        blocked_among(op->service->store, op->user, &op->roster.members, &op->blocked,
                      AWAIT(&op->steps));
    else
        steps_fail(&op->steps, no_such_conversation());
}

static void signal_members(void *context)
{
    struct typing *op = context;
    struct numbers *members = &op->roster.members;
    size_t kept = 0;
    numbers_add(&op->blocked, op->user);
    numbers_sort(&op->blocked);
    for (size_t i = 0; i < members->count; i++)
        if (!numbers_contain(&op->blocked, members->items[i]))
            members->items[kept++] = members->items[i];
    members->count = kept;
    if (view_user_state(op->service->process->view, op->user) == USER_ACTIVE)
        signal_send(op->service, &op->signal, members);
}

static void end(void *context, const struct error *error)
{
    struct typing *op = context;
    roster_fini(&op->roster);
    numbers_fini(&op->blocked);
    exchange_send_nothing(op->exchange, error);
}

bool set_typing(struct request *request, struct error *error)
{
    const struct process *process = request->service->process;
    struct typing *op = exchange_new_state(request->exchange, sizeof *op);
    *op = (struct typing){.exchange = request->exchange,
                          .service = request->service,
                          .user = request->actor.user.number,
                          .signal.kind = SIGNAL_TYPING};
    if (!request_conversation(request, &op->signal.subject, error) ||
        !request_has_no_fields(request, error))
        return false;
    if (request->variant)
        op->signal.until_ms = process_time_ms(process) + process->settings->messages.presence_ms;
    memcpy(op->signal.name, request->actor.user.name, sizeof op->signal.name);
    steps_run(&op->steps, steps, end, op);
    return true;
}
