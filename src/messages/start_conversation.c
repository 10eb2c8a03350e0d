/*
 * POST /conversations. A pair's id follows from its two users, and a group's from its request's
 * key, so a repeat finds what the first request made, before it is checked or counted again.
 */
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "messages/deliver.h"
#include "messages/handlers.h"
#include "messages/store_conversations.h"

static step_fn load, check, commit, deliver, answer;
static step_fn *const steps[] = {load, check, commit, deliver, answer, NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    struct user *others;
    size_t count;
    struct stance *stances;
    struct roster roster;
    struct settings_change quota;
    struct chat_change change;
    struct chat_commit commit;
    bool has_retry_key;
    struct buf body;
};

static void load(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    op->stances = mem_new_array(op->count, sizeof *op->stances);
    roster_load(store, op->change.conversation, 0, &op->roster, AWAIT(&op->steps));
    for (size_t i = 0; i < op->count; i++)
        stance_load(store, op->others[i].number, op->change.actor.number, &op->stances[i],
                    AWAIT(&op->steps));
}

static void check(void *context)
{
    struct operation *op = context;
    bool is_pair_again =
        op->count == 1 && op->roster.members.count == 2 && !op->stances[0].is_blocked;
    if (is_pair_again || (op->count > 1 && op->roster.version != 0)) {
        op->commit.outcome =
            op->roster.fingerprint == op->change.fingerprint ? CHAT_REPEATED : CHAT_KEY_KNOWN;
        steps_jump(&op->steps, answer);
        return;
    }
    for (size_t i = 0; i < op->count; i++)
        if (steps_fail(&op->steps,
                       stance_refusal(&op->stances[i], &op->others[i], &(struct error){0})))
            return;
    op->quota = (struct settings_change){
        op->change.actor, {OPENNESS_UNCHANGED, CHOICE_UNCHANGED}, .cost = MEMBERS_MAX};
    settings_commit(op->service->store, &op->quota, AWAIT(&op->steps));
}

static void commit(void *context)
{
    struct operation *op = context;
    if (!steps_fail(&op->steps, quota_refusal(&op->quota, op->exchange, &(struct error){0})))
        chat_commit(op->service->store, &op->change, &op->commit, AWAIT(&op->steps));
}

static void deliver(void *context)
{
    struct operation *op = context;
    if (op->commit.outcome == CHAT_DONE)
        deliver_change(op->service, &op->change, &op->commit, AWAIT(&op->steps));
}

static void answer(void *context)
{
    struct operation *op = context;
    if (op->commit.outcome == CHAT_KEY_KNOWN && op->count > 1)
        steps_fail(&op->steps,
                   ERROR(STATUS_KEY_REUSED, "this Idempotency-Key came with another body before"));
    else
        read_conversation(op->service, op->change.conversation, op->change.actor.number, false,
                          &op->body, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    bool is_new = op->commit.outcome == CHAT_DONE ||
                  (op->commit.outcome == CHAT_REPEATED && op->has_retry_key);
    struct buf body = op->body;
    free(op->others);
    free(op->stances);
    free(op->change.people);
    content_fini(&op->change.content);
    roster_fini(&op->roster);
    numbers_fini(&op->commit.concerned);
    exchange_send_result(op->exchange, is_new ? 201 : 200, &body, error);
}

static char *people_of(const struct operation *op)
{
    json_t *people = json_object();
    for (size_t i = 0; i <= op->count; i++) {
        const struct user *user = i == 0 ? &op->change.actor : &op->others[i - 1];
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, user->number);
        json_object_set_new(people, number, json_string(user->name));
    }
    char *text = mem_check(json_dumps(people, JSON_COMPACT));
    json_decref(people);
    return text;
}

static void name_conversation(struct operation *op, const char *retry_key)
{
    struct chat_change *change = &op->change;
    struct buf request = {0};
    buf_printf(&request, "conversation/%s/%s", change->actor.name, retry_key);
    int64_t hash = user_number(op->service->process->hash_key, request.data, request.size);
    op->has_retry_key = retry_key[0] != '\0';
    if (!op->has_retry_key)
        randombytes_buf(&hash, sizeof hash);
    change->conversation =
        op->count == 1 ? pair_id(change->actor.number, op->others[0].number) : group_id_from(hash);
    change->people = people_of(op);
    buf_printf(&request, "\n%s%s", change->people,
               change->content.data != NULL ? change->content.data : "");
    change->fingerprint = (int64_t)XXH3_64bits(request.data, request.size);
    buf_fini(&request);
}

bool start_conversation(struct request *request, struct error *error)
{
    static const char *const fields[] = {"members", "data", NULL};
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    char retry_key[RETRY_KEY_MAX + 1];
    *op = (struct operation){.exchange = request->exchange,
                             .service = request->service,
                             .change = {CHAT_START, .actor = request->actor.user}};
    json_t *object = request_object(request, fields, error);
    bool valid =
        object != NULL && request_retry_key(request, retry_key, error) &&
        members_read(object, op->service->process->hash_key, &op->change.actor, &op->others,
                     &op->count, error) &&
        (op->count > 1 || json_object_size(json_object_get(object, "data")) == 0 ||
         error_set(error, STATUS_INVALID, "only a group has data")) &&
        content_read_data(object, "data", ACCOUNT_DATA_MAX, &op->change.content.data, error);
    json_decref(object);
    if (!valid) {
        free(op->others);
        return false;
    }
    name_conversation(op, retry_key);
    steps_run(&op->steps, steps, end, op);
    return true;
}
